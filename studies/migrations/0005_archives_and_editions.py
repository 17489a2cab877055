from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0004_listing"),
    ]

    operations = [
        migrations.AddField(
            model_name="study",
            name="archived_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="study",
            name="edition",
            field=models.PositiveIntegerField(db_default=1, default=1),
        ),
        migrations.AddField(
            model_name="study",
            name="series",
            field=models.UUIDField(help_text="What its editions share. Empty until it is copied.", null=True),
        ),
    ]
