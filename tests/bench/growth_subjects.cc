// Harnesses for the fuzzers that growth.py compares with. A macro picks the library.
#include <cstdint>
#include <cstdlib>
#include <string>

#if defined(LIBYAML)
#include <yaml.h>
#elif defined(MD4C)
#include <md4c-html.h>
#elif defined(CMARK)
#include <cmark.h>
#elif defined(XMLLINT)
#include <libxml/parser.h>
#elif defined(DISCOUNT)
extern "C" {
#include <mkdio.h>
}
#else
#include <rapidjson/document.h>
#endif

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const std::string text(data, data + size);
#if defined(LIBYAML)
    yaml_parser_t parser;
    yaml_document_t document;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, data, size);
    if (yaml_parser_load(&parser, &document))
        yaml_document_delete(&document);
    yaml_parser_delete(&parser);
#elif defined(MD4C)
    md_html(
        text.data(), size, [](const MD_CHAR *, MD_SIZE, void *) {}, nullptr, 0, 0);
#elif defined(CMARK)
    free(cmark_markdown_to_html(text.data(), size, 0));
#elif defined(XMLLINT)
    xmlFreeDoc(xmlReadMemory(text.data(), size, "input", nullptr, XML_PARSE_NONET));
#elif defined(DISCOUNT)
    MMIOT *document = mkd_string(text.data(), size, 0);
    char *html;
    if (document && mkd_compile(document, 0))
        mkd_document(document, &html);
    mkd_cleanup(document);
#else
    rapidjson::Document().Parse(text.c_str());
#endif
    return 0;
}
