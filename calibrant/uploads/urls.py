from django.urls import path

from calibrant.uploads.views import api, data, upload

urlpatterns = [
    path("studies/<slug:slug>/data/", data.data, name="data"),
    path("studies/<slug:slug>/data/export/<slug:kind>.<slug:file_format>", data.download, name="export"),
    path(
        "api/v1/studies/<slug:study>/exports/<slug:kind>.<slug:file_format>",
        api.Export.as_view(),
        name="api-export",
    ),
    path("studies/<slug:slug>/data/uploads/<int:pk>/", upload.upload_page, name="upload"),
    path("studies/<slug:slug>/data/uploads/<int:pk>/progress/", upload.progress, name="upload-progress"),
    path("studies/<slug:slug>/data/uploads/<int:pk>/discard/", upload.discard, name="discard-upload"),
]
