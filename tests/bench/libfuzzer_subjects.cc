// The harnesses of libfuzzer.py: JSON, YAML, or with neither an empty one.
#include <cstddef>
#include <cstdint>

#ifdef JSON
#include <rapidjson/document.h>
#elif defined(YAML)
#include <yaml.h>
#endif

extern "C" int LLVMFuzzerTestOneInput([[maybe_unused]] const uint8_t *data,
                                      [[maybe_unused]] size_t size) {
#ifdef JSON
    rapidjson::Document().Parse(reinterpret_cast<const char *>(data), size);
#elif defined(YAML)
    yaml_parser_t parser;
    yaml_document_t document;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, data, size);
    if (yaml_parser_load(&parser, &document))
        yaml_document_delete(&document);
    yaml_parser_delete(&parser);
#endif
    return 0;
}
