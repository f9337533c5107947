"""What the poster, invitation cards and sites' signs say, in each of the web app's languages.

A language model translated these, with the terms of the app's own catalogues.
"""

from typing import Any, NamedTuple

from django.http import HttpRequest


class PrintedWords(NamedTuple):
    name: str  # in English, for the publisher's menu
    scan: str
    visit: str
    enter: str
    for_one: str
    privacy: str
    questions: str
    site_code: str
    direction: str = "ltr"


PRINTED_WORDS = {
    "en": PrintedWords(
        name="English",
        scan="Scan to take part",
        visit="Or open",
        enter="and enter",
        for_one="For one person",
        privacy="Your true position never leaves your phone. "
        "What does leave hides the building, not the neighbourhood. "
        "Doing a task shows that you were at that task.",
        questions="Questions:",
        site_code="Taking a reading here? Scan or type this code in the app's form.",
    ),
    "ar": PrintedWords(
        name="Arabic",
        scan="امسح الرمز للمشاركة",
        visit="أو افتح",
        enter="وأدخل",
        for_one="لشخص واحد",
        privacy="موضعك الحقيقي لا يغادر هاتفك أبدًا. "
        "ما يغادره يخفي المبنى، ولا يخفي الحي. "
        "أداء مهمة يكشف أنك كنت في موقع تلك المهمة.",
        questions="للاستفسار:",
        site_code="هل تأخذ قراءة هنا؟ امسح هذا الرمز أو اكتبه في نموذج التطبيق.",
        direction="rtl",
    ),
    "zh-Hans": PrintedWords(
        name="Chinese, Simplified",
        scan="扫码参加",
        visit="或打开",
        enter="并输入",
        for_one="仅限一人使用",
        privacy="您的真实位置绝不会离开您的手机。"
        "发出的内容能隐藏所在的楼，但不能隐藏所在的街区。"
        "完成一项任务，就表明您到过该任务所在地。",
        questions="咨询：",
        site_code="在此采集记录？请在应用的表单中扫描或输入此码。",
    ),
    "fr": PrintedWords(
        name="French",
        scan="Scannez pour participer",
        visit="Ou ouvrez",
        enter="et saisissez",
        for_one="Pour une personne",
        privacy="Votre position réelle ne quitte jamais votre téléphone. "
        "Ce qui en sort cache le bâtiment, pas le quartier. "
        "Faire une tâche montre que vous étiez à l’endroit de cette tâche.",
        questions="Questions :",
        site_code="Vous faites un relevé ici ? "
        "Scannez ou saisissez ce code dans le formulaire de l’application.",
    ),
    "de": PrintedWords(
        name="German",
        scan="Scannen und mitmachen",
        visit="Oder öffnen Sie",
        enter="und geben Sie diesen Code ein:",
        for_one="Für eine Person",
        privacy="Ihre wahre Position verlässt Ihr Handy nie. "
        "Was es verlässt, verbirgt das Gebäude, nicht das Viertel. "
        "Wenn Sie eine Aufgabe erledigen, zeigt das, dass Sie am Ort dieser Aufgabe waren.",
        questions="Fragen:",
        site_code="Sie erfassen hier Daten? "
        "Scannen oder tippen Sie diesen Code im Formular der App.",
    ),
    "pt": PrintedWords(
        name="Portuguese",
        scan="Escaneie para participar",
        visit="Ou abra",
        enter="e digite",
        for_one="Para uma pessoa",
        privacy="Sua posição real nunca sai do seu celular. "
        "O que sai esconde o prédio, não o bairro. "
        "Fazer uma tarefa revela que você esteve no local dela.",
        questions="Dúvidas:",
        site_code="Vai fazer uma coleta aqui? Escaneie ou digite este código no formulário do app.",
    ),
    "es": PrintedWords(
        name="Spanish",
        scan="Escanea para participar",
        visit="O abre",
        enter="y escribe",
        for_one="Para una persona",
        privacy="Tu posición real nunca sale de tu teléfono. "
        "Lo que sale oculta el edificio, no el barrio. "
        "Hacer una tarea revela que estuviste donde está esa tarea.",
        questions="Preguntas:",
        site_code="¿Vas a tomar datos aquí? "
        "Escanea o escribe este código en el formulario de la app.",
    ),
}


def printed_wording(request: HttpRequest) -> dict[str, Any]:
    """Gives a page that is to be printed the language that its menu asks for."""
    language = request.GET.get("language", "")
    if language not in PRINTED_WORDS:
        language = "en"
    return {"language": language, "languages": PRINTED_WORDS, "words": PRINTED_WORDS[language]}
