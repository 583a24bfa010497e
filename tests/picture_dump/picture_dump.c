/* Shows the tests what the readers decode: a line of JSON on stdout, and the raw values in a file.
 *
 *     picture_dump batch|raster|mask|list PATH OUT [LAYER] */
#include <stdio.h>
#include <stdlib.h>

#include "base/util.h"
#include "image/raster.h"
#include "report/json.h"

struct request {
    const char *path, *layer;
    FILE *out;
};

static void print_array(const struct request *request, const void *values, const char *type,
                        size_t value_bytes, uint32_t width, uint32_t height, unsigned channels,
                        const struct picture *metadata)
{
    fwrite(values, value_bytes * channels, (size_t)width * height, request->out);
    json_t *primaries = json_array();
    for (size_t i = 0; metadata->colour.has_chromaticities && i < COUNT_OF(metadata->colour.chromaticities);
         i++)
        json_array_append_new(primaries, json_real(metadata->colour.chromaticities[i]));
    json_print(json_pack("{sss[iii]sIss?sosbso}", "type", type, "shape", height, width, channels, "samples",
                         (json_int_t)metadata->samples, "lossy", metadata->lossy, "chromaticities", primaries,
                         "half", metadata->half, "colour_id", json_text(metadata->colour.id)));
}

static int dump_batch(const struct request *request, struct error *err)
{
    struct picture picture;
    struct layer_request layer = {&request->layer, request->layer != NULL};
    if (picture_read(request->path, &layer, &picture, err) || picture_make_grey(&picture, err))
        return err->code;
    print_array(request, picture.values, "f4", sizeof(float), picture.width, picture.height, 3, &picture);
    picture_finish(&picture);
    return PARITY_OK;
}

static int dump_raster(const struct request *request, struct error *err)
{
    static const char *const types[] = {[SAMPLE_U8] = "u1", [SAMPLE_U16] = "u2", [SAMPLE_FLOAT] = "f4"};
    struct raster raster;
    if (raster_read(request->path, request->layer, &raster, err))
        return err->code;
    print_array(request, raster.samples, types[raster.type], raster.type, raster.width, raster.height,
                raster.channels, &raster.metadata);
    raster_finish(&raster);
    return PARITY_OK;
}

static int dump_mask(const struct request *request, struct error *err)
{
    uint8_t *mask;
    uint32_t width, height;
    if (mask_read(request->path, &mask, &width, &height, err))
        return err->code;
    print_array(request, mask, "u1", 1, width, height, 1, &(struct picture){0});
    free(mask);
    return PARITY_OK;
}

static int dump_list(const struct request *request, struct error *err)
{
    struct path_list list = {0};
    int code = path_list_add_pictures(&list, request->path, err);
    for (size_t i = 0; i < list.count; i++)
        puts(list.paths[i]);
    path_list_finish(&list);
    return code;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        int (*dump)(const struct request *request, struct error *err);
    } modes[] = {{"batch", dump_batch}, {"raster", dump_raster}, {"mask", dump_mask}, {"list", dump_list}};

    for (size_t i = 0; argc >= 4 && i < COUNT_OF(modes); i++) {
        if (strcmp(argv[1], modes[i].name) != 0)
            continue;
        struct error err;
        struct request request = {argv[2], argv[4], fopen(argv[3], "wb")};
        if (!request.out)
            break;
        int code = modes[i].dump(&request, &err);
        fclose(request.out);
        if (code)
            fprintf(stderr, "%s\n", err.message);
        return code ? 2 : 0;
    }
    fputs("Usage: picture_dump batch|raster|mask|list PATH OUT [LAYER]\n", stderr);
    return 1;
}
