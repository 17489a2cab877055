from django.urls import path

from calibrant.uploads.views import api

urlpatterns = [
    path("", api.ExportList.as_view(), name="api-exports"),
    path("<slug:kind>.<slug:file_format>", api.Export.as_view(), name="api-export"),
    path("<int:export>/", api.ExportDetail.as_view(), name="api-waiting-export"),
    path("<int:export>/file/", api.ExportFile.as_view(), name="api-export-file"),
]
