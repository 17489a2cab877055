from django.db import migrations, models


def copy_from_specs(apps, editor):
    """Until now a version could be run only with the parser and the blind view that its spec names."""
    verdicts = apps.get_model("judges", "Verdict").objects
    for version in apps.get_model("judges", "JudgeVersion").objects.exclude(endpoint=None):
        verdicts.filter(version=version).update(
            parser_version=version.spec["parser"], blinding_version=version.spec["blinding"]
        )


class Migration(migrations.Migration):
    dependencies = [("judges", "0001_initial")]
    operations = [
        migrations.AddField(
            model_name="verdict",
            name="parser_version",
            field=models.PositiveSmallIntegerField(help_text="Empty if it was imported.", null=True),
        ),
        migrations.AddField(
            model_name="verdict",
            name="blinding_version",
            field=models.PositiveSmallIntegerField(help_text="Empty if it was imported.", null=True),
        ),
        migrations.RunPython(copy_from_specs, migrations.RunPython.noop),
    ]
