"""The poster and the invitation cards, in the language that the publisher picks."""

import pytest

from crowdveil.campaigns.models import Campaign


@pytest.mark.parametrize(
    ("language", "description", "call"),
    [
        ("de", "Lärm messen", "Scannen und mitmachen"),
        ("zh-Hans", "测量噪声", "扫码参加"),
        ("ar", "Measure noise", 'lang="ar" dir="rtl"'),
        ("<tlh>", "Measure noise", "Scan to take part"),
    ],
)
def test_paper_follows_the_chosen_language(owner, campaign, language, description, call):
    versions = ["Measure noise", "[lang:DE] Lärm messen", "[lang: zh-CN]\n测量噪声"]
    Campaign.objects.filter(pk=campaign.pk).update(description="\n".join(versions))
    owner.api("post", "join-link")
    owner.api("post", "invitations", {"count": 1})

    poster = owner.see("poster", language=language).text
    assert f'<p dir="auto">{description}</p>' in poster
    for page in (poster, owner.see("invitation-cards", language=language).text):
        assert call in page
        assert ("Model-translated" in page) == (language != "<tlh>")


def test_the_contact_stays_text_in_its_sentence(owner, campaign):
    Campaign.objects.filter(pk=campaign.pk).update(contact="<b>{0}</b>")
    owner.api("post", "join-link")
    assert "Fragen: <bdi>&lt;b&gt;{0}&lt;/b&gt;</bdi>" in owner.see("poster", language="de").text
