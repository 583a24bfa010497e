image_libraries = [dependency('OpenEXR', include_type: 'system'), dependency('spng')]

image_lib = static_library('image',
  'canvas.c',
  'colour.c',
  'diff_panels.c',
  'exr.cpp',
  'exr_groups.c',
  'exr_header.cpp',
  'exr_pixels.cpp',
  'exr_write.cpp',
  'folder.c',
  'font.c',
  'heat_map.c',
  'input_file.c',
  'mask.c',
  'name_list.c',
  'pfm.c',
  'picture.c',
  'png.c',
  'raster.c',
  dependencies: [base, image_libraries],
)
image = declare_dependency(link_with: image_lib, dependencies: base)
