from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("activity", "0004_links_to_what_is_deleted"),
        ("studies", "0008_committed_imports"),
        ("transcripts", "0008_erased_index"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(
                condition=models.Q(("action__in", ["changed", "imported", "launched", "published", "rated"])),
                fields=["id"],
                name="entries_changes",
            ),
        ),
    ]
