from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("activity", "0002_append_only"),
    ]

    operations = [
        migrations.AlterField(
            model_name="entry",
            name="action",
            field=models.CharField(
                choices=[
                    ("viewed", "Viewed"),
                    ("rated", "Rated"),
                    ("exported", "Exported"),
                    ("changed", "Changed"),
                    ("imported", "Imported"),
                    ("launched", "Launched"),
                    ("published", "Published"),
                    ("refused", "Was refused"),
                    ("signed_in", "Signed in"),
                    ("failed_sign_in", "Failed to sign in"),
                ],
                max_length=20,
            ),
        ),
    ]
