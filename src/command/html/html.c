#include "command/html/html.h"

#include "command/export/formats.h"
#include "command/export/put.h"
#include <string.h>

/* The build makes these from page/. */
extern const unsigned char tl_page_script[], tl_page_styles[];

void tl_html_text(tl_text *out, const char *text)
{
    tl_put_escaped(out, text, "<>&\"'", TL_AS_ENTITY);
}

/* Inside a script element only "<" can mean anything, and JSON has it only inside strings. */
static void put_data(tl_text *out, const tl_text *json)
{
    for (const char *at = tl_text_string(json); *at;) {
        size_t plain = strcspn(at, "<");
        tl_text_add(out, at, plain);
        tl_text_put(out, at[plain] ? "\\u003c" : "");
        at += plain + (at[plain] != '\0');
    }
    out->failed |= json->failed;
}

/* The policy makes the browser refuse any request that the page should not make. */
void tl_html_page(tl_text *out, const char *title, tl_text *json, const unsigned char *script,
                  const unsigned char *styles, bool live)
{
    tl_text_format(out,
                   "<!doctype html>\n<html lang=\"en\"%s>\n<head>\n<meta charset=\"utf-8\">\n"
                   "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                   "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:%s\">\n"
                   "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                   "<link rel=\"icon\" href=\"data:,\">\n<title>",
                   live ? " data-live" : "", live ? "; connect-src 'self'" : "");
    tl_html_text(out, title);
    tl_text_put(out, " · tally</title>\n<style>\n");
    tl_text_put(out, (const char *)styles);
    tl_text_put(out, "</style>\n</head>\n<body>\n<noscript>This report needs JavaScript. "
                     "<code>tally report --format markdown</code> writes one that does not."
                     "</noscript>\n<script id=\"data\" type=\"application/json\">");
    put_data(out, json);
    tl_text_free(json);
    tl_text_put(out, "</script>\n<script type=\"module\">\n");
    tl_text_put(out, (const char *)script);
    tl_text_put(out, "</script>\n</body>\n</html>\n");
}

static void put_side(tl_text *json, tl_arena *arena, const char *key, const tl_run *run)
{
    if (!run)
        return;
    tl_text_format(json, ",\"%s\":", key);
    tl_html_run_data(json, arena, run);
}

static void put_report(tl_printer *printer, const tl_run *run, const tl_comparison *comparison,
                       const tl_source_listings *listings, bool live)
{
    tl_text json = {0};
    tl_text_put(&json, "{\"sources\":");
    tl_html_source_data(&json, listings);
    if (comparison) {
        tl_comparison alone = *comparison;
        alone.old_run = alone.new_run = NULL;
        tl_text_put(&json, ",\"comparison\":");
        tl_json_write(&json, &tl_comparison_shape, &alone);
        put_side(&json, &printer->scratch, "old", comparison->old_run);
    }
    put_side(&json, &printer->scratch, "run", run);
    tl_text_put(&json, "}");
    const char *title = run ? tl_run_title(run) : "Waiting for a run";
    tl_html_page(&printer->text, comparison ? comparison->summary : title, &json, tl_page_script,
                 tl_page_styles, live);
}

void tl_html_with_source(tl_printer *printer, const tl_run *run, const tl_comparison *comparison,
                         const tl_source_listings *listings)
{
    put_report(printer, run, comparison, listings, false);
}

void tl_html_run(tl_printer *printer, const tl_run *run, bool live)
{
    put_report(printer, run, NULL, &(tl_source_listings){0}, live);
}

static void write_comparison(tl_printer *printer, const tl_comparison *comparison)
{
    put_report(printer, comparison->new_run, comparison, &(tl_source_listings){0}, false);
}

static int write_run(tl_printer *printer, const tl_export *export)
{
    tl_html_run(printer, export->run, false);
    return 0;
}

const tl_export_format tl_export_as_html = {"html", ".html", 0, write_run, write_comparison};
