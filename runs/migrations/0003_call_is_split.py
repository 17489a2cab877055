from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0002_periodic_task"),
    ]

    operations = [
        migrations.AddField(
            model_name="call",
            name="is_split",
            field=models.BooleanField(help_text="Empty where `content` may still hold reasoning.", null=True),
        ),
    ]
