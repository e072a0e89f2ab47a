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

void tl_html_report(tl_printer *printer, const tl_html_contents *contents)
{
    tl_text json = {0};
    tl_html_report_data(&json, &printer->scratch, contents);
    const char *title = contents->run ? tl_run_title(contents->run) : "Waiting for a run";
    tl_html_page(&printer->text, contents->comparison ? contents->comparison->summary : title,
                 &json, tl_page_script, tl_page_styles, contents->is_live);
}

static void write_comparison(tl_printer *printer, const tl_comparison *comparison)
{
    tl_html_report(printer, &(tl_html_contents){comparison->new_run, .comparison = comparison});
}

static int write_run(tl_printer *printer, const tl_export *export)
{
    tl_html_report(printer, &(tl_html_contents){.run = export->run});
    return 0;
}

const tl_export_format tl_export_as_html = {"html", ".html", 0, write_run, write_comparison};
