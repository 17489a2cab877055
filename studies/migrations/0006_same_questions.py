import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("rubrics", "0001_initial"), ("studies", "0005_archives_and_editions")]

    operations = [
        migrations.AddField(
            model_name="study",
            name="same_questions_as",
            field=models.ForeignKey(
                help_text="An earlier version of its rubric, if no edit since has changed a question.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="rubrics.rubricversion",
            ),
        ),
    ]
