// Parses the JSON file that is named, with RapidJSON's recursive parser.
#include <fstream>

#include <rapidjson/istreamwrapper.h>
#include <rapidjson/reader.h>

int main(int argc, char **argv) {
    std::ifstream file(argv[argc - 1]);
    rapidjson::IStreamWrapper stream(file);
    rapidjson::BaseReaderHandler<> handler;
    return rapidjson::Reader().Parse(stream, handler).IsError();
}
