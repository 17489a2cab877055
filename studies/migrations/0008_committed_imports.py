from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0007_hidden_studies"),
    ]

    operations = [
        migrations.AddField(
            model_name="study",
            name="import_committed_at",
            field=models.DateTimeField(help_text="Of the last import that moved in steps.", null=True),
        ),
        migrations.AddField(
            model_name="study",
            name="moving_from",
            field=models.BigIntegerField(
                help_text="The hidden study of an import that is committed and not yet whole. Set on both.",
                null=True,
            ),
        ),
    ]
