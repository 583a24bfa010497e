executable('picture_dump', 'picture_dump.c', dependencies: [image, report])
