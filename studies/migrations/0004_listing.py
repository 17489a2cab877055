from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0003_language"),
    ]

    operations = [
        migrations.AddField(
            model_name="cluster",
            name="awaits_split",
            field=models.BooleanField(
                db_default=False,
                default=False,
                help_text="It has never had a listed transcript, so no side is drawn yet.",
            ),
        ),
        migrations.AlterField(
            model_name="holdoutevent",
            name="kind",
            field=models.CharField(
                choices=[
                    ("thresholds", "Thresholds"),
                    ("look", "Look"),
                    ("unseal", "Unseal"),
                    ("listing", "Listing"),
                ],
                max_length=20,
            ),
        ),
    ]
