#include "report/notes.h"

#include <inttypes.h>
#include <stdarg.h>

#include "base/util.h"
#include "report/json.h"
#include "report/result.h"

#define NOTES_OF_A_KIND 4 /* files that each differ from the last would bury the verdict */
#define LEFT_OUT_BYTES 320
#define MESSAGE_BYTES 1600

struct line {
    char text[MESSAGE_BYTES + 400];
};

static const char *text_at(const json_t *note, const char *key)
{
    const char *text = json_string_value(json_object_get(note, key));
    return text ? text : "";
}

static json_int_t files_of(const json_t *note)
{
    return json_integer_value(json_object_get(note, "files"));
}

json_t *notes_add(json_t *notes, const char *code, const char *path, const char *format, ...)
{
    char text[MESSAGE_BYTES];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    json_t *message = json_text(text), *note;
    size_t index, of_its_kind = 0;
    json_array_foreach(notes, index, note)
    {
        of_its_kind += strcmp(text_at(note, "code"), code) == 0;
        if (json_equal(json_object_get(note, "message"), message)) {
            json_object_set_new(note, "files", json_integer(files_of(note) + 1));
            json_object_set_new(note, "last_file", json_text(path));
            json_decref(message);
            return NULL;
        }
    }
    note = json_pack("{sssososiso}", "code", code, "message", message, "first_file", json_text(path), "files",
                     1, "last_file", json_text(path));
    if (of_its_kind < NOTES_OF_A_KIND)
        return json_array_append_new(notes, note) ? NULL : note;
    json_decref(note);
    return NULL;
}

static json_t *names_json(const struct name_list *list)
{
    json_t *names = json_array();
    for (size_t i = 0; i < list->kept; i++)
        json_array_append_new(names, json_text(name_list_at(list, i)));
    return names;
}

struct phrase choice_text(const struct channel_choice *choice, size_t room)
{
    struct phrase phrase;
    char channels[128] = "", layer[128] = "";
    for (size_t i = 0, length = 0; i < choice->channels.kept; i++, length = strlen(channels))
        snprintf(channels + length, sizeof channels - length, "%s%s", i ? ", " : "",
                 name_list_at(&choice->channels, i));
    if (choice->layer[0])
        snprintf(layer, sizeof layer, " of '%.120s'", choice->layer);
    snprintf(phrase.text, sizeof phrase.text, "judged %s%s, and not %.320s", channels, layer,
             name_list_text(&choice->left_out, room).text);
    return phrase;
}

static void note_left_out(json_t *notes, const char *path, const struct channel_choice *choice)
{
    json_t *note = choice->of_all_layers
                       ? notes_add(notes, "left_out", path,
                                   "left out, as no means of samples: %s; --layer reads one all the same",
                                   name_list_text(&choice->left_out, LEFT_OUT_BYTES).text)
                       : notes_add(notes, "left_out", path, "%s", choice_text(choice, LEFT_OUT_BYTES).text);
    json_object_set_new(note, "layer", json_text(choice->layer));
    json_object_set_new(note, "channels", names_json(&choice->channels));
    json_object_set_new(note, "left_out", names_json(&choice->left_out));
}

static struct phrase window_text(struct window window)
{
    struct phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%ux%u at (%" PRId64 ", %" PRId64 ")", window.width,
             window.height, window.x, window.y);
    return phrase;
}

void notes_on_picture(json_t *notes, const char *path, const struct picture *picture)
{
    const struct channel_choice *choice = &picture->choice;
    if (choice->left_out.count)
        note_left_out(notes, path, choice);
    if (choice->stands_in)
        notes_add(notes, "stands_in", path, "its one plain picture stands for the layer that was named");
    if (has_overscan(picture))
        notes_add(notes, "overscan", path,
                  "the data window is %s; what lies outside the %ux%u frame is not judged",
                  window_text(picture->data).text, picture->width, picture->height);
    if (choice->has_smaller_levels)
        notes_add(notes, "mip_levels", path, "only the largest mip level is judged");
    if (picture->whole_numbers)
        notes_add(notes, "integers", path, "integers are judged as floats, which round those above 16777216");
    if (strcmp(picture->colour.id, COLOUR_ID_XYZ) == 0)
        notes_add(notes, "colour_space", path, "CIE X, Y and Z are reported as red, green and blue");
    if (picture->colour.kind == COLOUR_UNRECOGNISED)
        notes_add(notes, "colour_space", path,
                  "the colour space '%s' is unknown to parity, and is taken as linear", picture->colour.id);
}

void notes_on_windows(json_t *notes, const char *path, const struct picture *picture, const char *other_path,
                      const struct picture *other)
{
    notes_add(notes, "data_windows_differ", path,
              "the data window is %s, but that of %s is %s; pixels outside a data window are black",
              window_text(picture->data).text, other_path, window_text(other->data).text);
}

void notes_drop_folder(json_t *notes, const char *folder)
{
    static const char *const keys[] = {"message", "first_file", "last_file"};
    for (size_t i = 0; i < json_array_size(notes) * COUNT_OF(keys); i++) {
        json_t *note = json_array_get(notes, i / COUNT_OF(keys));
        const char *key = keys[i % COUNT_OF(keys)];
        struct line line;
        copy_text(line.text, sizeof line.text, text_at(note, key));
        text_rename_job(line.text, sizeof line.text, folder, "");
        json_object_set_new(note, key, json_text(line.text));
    }
}

static struct line line_of(const json_t *note)
{
    struct line raw, line;
    const char *first = text_at(note, "first_file"), *last = text_at(note, "last_file"),
               *message = text_at(note, "message");
    if (strcmp(first, last) == 0)
        snprintf(raw.text, sizeof raw.text, "%s: %s", first, message);
    else if (files_of(note) == 2)
        snprintf(raw.text, sizeof raw.text, "%s and %s: %s", first, last, message);
    else
        snprintf(raw.text, sizeof raw.text, "%lld files, %s to %s: %s", (long long)files_of(note), first,
                 last, message);
    copy_printable(line.text, sizeof line.text, raw.text);
    return line;
}

void notes_print(FILE *out, const json_t *notes)
{
    const struct palette *palette = palette_for(out);
    for (size_t i = 0; i < json_array_size(notes); i++)
        print_row(out, palette->caution, palette, "note", "%s", line_of(json_array_get(notes, i)).text);
}

void notes_log(const json_t *notes)
{
    for (size_t i = 0; i < json_array_size(notes); i++) {
        progress_clear();
        fprintf(stderr, "parityctl: note: %s\n", line_of(json_array_get(notes, i)).text);
    }
}
