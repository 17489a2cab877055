"""An upload that was under way has no lease afterwards, so the sweeper wakes a worker for it."""

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("runs", "0004_lease_without_run"), ("uploads", "0001_initial")]

    operations = [
        migrations.RemoveField("upload", "claim"),
        migrations.RenameField("upload", "touched_at", "changed_at"),
        migrations.AlterField(
            "upload",
            "changed_at",
            models.DateTimeField(default=django.utils.timezone.now, help_text="When its state last changed."),
        ),
        migrations.AddField(
            "upload",
            "lease",
            models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="runs.lease"
            ),
        ),
    ]
