/* Renders a ball in a white furnace with OSPRay's path tracer, and pushes its running average after each
 * frame. push_average and the end of main are all that concerns parity. */
#include <ospray/ospray_util.h>
#include <parity.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define USAGE "usage: parity-ospray JOB white|cream|alloy|metal FRAMES [SKIPPED]"

enum {
    WIDTH = 64,
    HEIGHT = 64,
    SPP = 16,
    LAYERS = 3,
    MOST_FRAMES = 1000000
};

static void fail(const char *message)
{
    fprintf(stderr, "parity-ospray: %s\n", message);
    exit(2);
}

static void check(int code)
{
    if (code != PARITY_OK)
        fail(parity_last_error());
}

static long parse_count(const char *text)
{
    char *end;
    long count = strtol(text, &end, 10);
    if (end == text || *end || count < 0 || count > MOST_FRAMES)
        fail(USAGE);
    return count;
}

/* Only cream absorbs any light, so the others should vanish in the furnace. */
static OSPMaterial make_material(const char *name)
{
    bool cream = strcmp(name, "cream") == 0, diffuse = cream || strcmp(name, "white") == 0;
    OSPMaterial material = ospNewMaterial(diffuse ? "obj" : name);
    if (diffuse) {
        ospSetVec3f(material, "kd", 1, 1, cream ? 0.95f : 1);
    } else if (strcmp(name, "alloy") == 0) {
        ospSetVec3f(material, "color", 1, 1, 1);
        ospSetFloat(material, "roughness", 0.6f);
    } else if (strcmp(name, "metal") == 0) {
        ospSetVec3f(material, "eta", 0, 0, 0); /* a perfect conductor */
        ospSetVec3f(material, "k", 100, 100, 100);
        ospSetFloat(material, "roughness", 0.6f);
    } else {
        fail(USAGE);
    }
    return material;
}

static OSPObject give(OSPObject parent, const char *name, OSPDataType type, OSPObject child)
{
    ospCommit(child);
    ospSetObjectAsData(parent, name, type, child);
    ospRelease(child);
    return parent;
}

static OSPWorld make_world(OSPMaterial material)
{
    static const float centre[3] = {0, 0, 2.2f};
    OSPData centres = ospNewSharedData1D(centre, OSP_VEC3F, 1);
    OSPGeometry ball = ospNewGeometry("sphere");
    ospSetObject(ball, "sphere.position", centres);
    ospSetFloat(ball, "radius", 1);
    ospCommit(ball);
    OSPGeometricModel model = give(ospNewGeometricModel(ball), "material", OSP_MATERIAL, material);
    OSPGroup group = give(ospNewGroup(), "geometry", OSP_GEOMETRIC_MODEL, model);
    ospCommit(group);
    OSPWorld world = give(ospNewWorld(), "instance", OSP_INSTANCE, ospNewInstance(group));
    ospCommit(give(world, "light", OSP_LIGHT, ospNewLight("ambient"))); /* of radiance 1 */
    ospRelease(centres), ospRelease(ball), ospRelease(group);
    return world;
}

/* With OSP_FB_ACCUM, all three layers are averages of every frame so far. */
static void push_average(parity_client *client, const char *job, OSPFrameBuffer film, long frames)
{
    parity_batch batch = PARITY_BATCH_INIT;
    batch.job = job;
    batch.layout = (parity_layout){.width = WIDTH, .height = HEIGHT, .bottom_up = 1};
    batch.running = 1;
    batch.spp = frames * SPP;
    parity_layer layers[LAYERS] = {
        {sizeof *layers, "color", 3, .pixels = ospMapFrameBuffer(film, OSP_FB_COLOR),
         .pixel_stride = sizeof(float[4])},
        {sizeof *layers, "albedo", 3, .pixels = ospMapFrameBuffer(film, OSP_FB_ALBEDO)},
        {sizeof *layers, "normal", 3, .pixels = ospMapFrameBuffer(film, OSP_FB_NORMAL)},
    };
    check(parity_push_layers(client, &batch, layers, LAYERS));
    for (int i = 0; i < LAYERS; i++)
        ospUnmapFrameBuffer(layers[i].pixels, film);
}

int main(int argc, const char **argv)
{
    if (ospInit(&argc, argv) != OSP_NO_ERROR)
        fail("OSPRay did not start");
    if (argc < 4 || argc > 5)
        fail(USAGE);
    long frames = parse_count(argv[3]), skipped = argc > 4 ? parse_count(argv[4]) : 0;

    OSPWorld world = make_world(make_material(argv[2]));
    OSPCamera camera = ospNewCamera("perspective");
    ospCommit(camera);
    OSPRenderer renderer = ospNewRenderer("pathtracer");
    ospSetInt(renderer, "pixelSamples", SPP);
    ospCommit(renderer);
    OSPFrameBuffer film = ospNewFrameBuffer(WIDTH, HEIGHT, OSP_FB_RGBA32F,
                                            OSP_FB_COLOR | OSP_FB_ALBEDO | OSP_FB_NORMAL | OSP_FB_ACCUM);

    /* OSPRay has no seed: a frame's number picks its samples. So another run must start at a later frame,
     * and the warm-up takes the frames before it out of the average. */
    parity_options options = PARITY_OPTIONS_INIT;
    options.warmup = skipped;
    parity_client *client;
    check(parity_connect(&options, &client));
    for (long frame = 1; frame <= skipped + frames; frame++) {
        ospRenderFrameBlocking(film, renderer, camera, world);
        push_average(client, argv[1], film, frame);
        const char *warning = parity_take_warning();
        if (warning)
            fprintf(stderr, "parity-ospray: %s\n", warning);
    }
    check(parity_close(client));
    ospRelease(film), ospRelease(renderer), ospRelease(camera), ospRelease(world);
    ospShutdown();
    return 0;
}
