"""The formats that GDAL reads: Shapefile, GeoPackage and GML."""
