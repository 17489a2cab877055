from django.urls import path

from calibrant.uploads.views import data, exports, upload

urlpatterns = [
    path("studies/<slug:slug>/data/", data.data, name="data"),
    path("studies/<slug:slug>/data/export/<slug:kind>.<slug:file_format>", exports.download, name="export"),
    path("studies/<slug:slug>/data/exports/", exports.choose, name="new-export"),
    path("studies/<slug:slug>/data/exports/<int:pk>/", exports.waiting_page, name="waiting-export"),
    path("studies/<slug:slug>/data/exports/<int:pk>/progress/", exports.progress, name="export-progress"),
    path("studies/<slug:slug>/data/exports/<int:pk>/file/", exports.waiting_file, name="export-file"),
    path("studies/<slug:slug>/data/exports/<int:pk>/delete/", exports.delete, name="delete-export"),
    path("studies/<slug:slug>/data/uploads/<int:pk>/", upload.upload_page, name="upload"),
    path("studies/<slug:slug>/data/uploads/<int:pk>/progress/", upload.progress, name="upload-progress"),
    path("studies/<slug:slug>/data/uploads/<int:pk>/discard/", upload.discard, name="discard-upload"),
]
