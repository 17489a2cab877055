from django.db import migrations

from runs.keys import looks_like_key


def hide_pasted_keys(apps, schema_editor):
    """Version 1 repeated the variable's name when it was not set. The endpoint is left for an operator to correct."""
    variables = apps.get_model("runs", "Endpoint").objects.values_list("api_key_env", flat=True)
    messages = [
        ("runs", "Run", "pause_reason"),
        ("runs", "Call", "problem"),
        ("simulation", "RealismTask", "problem"),
    ]
    for key in filter(looks_like_key, set(variables)):
        for app, model, field in messages:
            for row in apps.get_model(app, model).objects.filter(**{f"{field}__contains": key}).only(field):
                setattr(row, field, getattr(row, field).replace(key, "The endpoint's variable"))
                row.save(update_fields=[field])


class Migration(migrations.Migration):
    dependencies = [("runs", "0006_when_last_answered"), ("simulation", "0003_realism_task")]

    operations = [migrations.RunPython(hide_pasted_keys, migrations.RunPython.noop)]
