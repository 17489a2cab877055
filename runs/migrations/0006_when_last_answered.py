from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0005_endpoint_rate_limit"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="answered_at",
            field=models.DateTimeField(help_text="When a model last replied.", null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="faults",
            field=models.JSONField(
                help_text="Since then, or since it last resumed: [calls, last outcome, last problem].",
                null=True,
            ),
        ),
    ]
