import django.core.validators
import django.db.models.deletion
from django.db import migrations, models

import crowdveil.campaigns.models.base


class Migration(migrations.Migration):
    dependencies = [
        ("campaigns", "0024_purged_until"),
        ("edge", "0002_longer_photo_paths"),
    ]

    operations = [
        migrations.CreateModel(
            name="ModelFile",
            fields=[
                (
                    "classifier",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="edge.classifier",
                    ),
                ),
                ("data", models.BinaryField()),
            ],
        ),
        migrations.RunSQL(
            "INSERT INTO edge_modelfile (classifier_id, data) SELECT id, file FROM edge_classifier"
        ),
        migrations.AlterModelOptions(
            name="classifier",
            options={},
        ),
        migrations.RemoveField(
            model_name="classifier",
            name="file",
        ),
        migrations.AddField(
            model_name="classifier",
            name="handling_seconds",
            field=models.FloatField(default=0),
        ),
        migrations.AddField(
            model_name="classifier",
            name="photo",
            field=models.CharField(blank=True, max_length=255),
        ),
        migrations.AddField(
            model_name="classifier",
            name="question",
            field=models.CharField(blank=True, max_length=255),
        ),
        migrations.AddField(
            model_name="classifier",
            name="report",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="edgejob",
            name="asked_at",
            field=models.PositiveSmallIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="edgejob",
            name="work",
            field=models.FloatField(default=0),
        ),
        migrations.AddField(
            model_name="node",
            name="on_phones",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="node",
            name="swept_for",
            field=models.CharField(blank=True, max_length=255),
        ),
        migrations.AlterField(
            model_name="node",
            name="capacity",
            field=models.FloatField(
                null=True,
                validators=[
                    crowdveil.campaigns.models.base.finite,
                    django.core.validators.MinValueValidator(0.001),
                    django.core.validators.MaxValueValidator(1000000000.0),
                ],
            ),
        ),
        migrations.AlterField(
            model_name="node",
            name="solver",
            field=models.CharField(default="greedy", max_length=100),
        ),
        migrations.CreateModel(
            name="Example",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "classifier",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="examples",
                        to="edge.classifier",
                    ),
                ),
                (
                    "photo",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="campaigns.photo",
                    ),
                ),
            ],
        ),
    ]
