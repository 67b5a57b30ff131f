#include "support/stored_case.h"

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <utility>

namespace plumb::test {
namespace {

std::filesystem::path cases_folder() { return PLUMB_SOURCE_DIR "/tests/goldens/cases"; }

template <class T>
T read_number(std::istream& file) {
  T number;
  file.read(reinterpret_cast<char*>(&number), sizeof number);
  return number;
}

std::string read_blob(std::istream& file) {
  std::string blob(read_number<std::uint32_t>(file), '\0');
  file.read(blob.data(), std::ssize(blob));
  return blob;
}

template <class Item>
std::vector<Item> read_list(std::istream& file, Item (*read_item)(std::istream&)) {
  std::vector<Item> items(read_number<std::uint32_t>(file));
  for (Item& item : items) item = read_item(file);
  return items;
}

StoredOutput read_output(std::istream& file) {
  return {Shape(read_list(file, read_number<std::int32_t>)), read_blob(file)};
}

}  // namespace

std::vector<std::string> stored_families() {
  std::vector<std::string> families;
  for (const auto& entry : std::filesystem::directory_iterator(cases_folder())) {
    if (entry.path().extension() == ".cases") families.push_back(entry.path().stem());
  }
  std::ranges::sort(families);
  return families;
}

std::vector<StoredCase> read_family(const std::string& family) {
  std::ifstream file(cases_folder() / (family + ".cases"), std::ios::binary);
  file.exceptions(std::ios::failbit);
  std::vector<StoredCase> cases;
  while (file.peek() != std::ifstream::traits_type::eof()) {
    StoredCase next = {read_blob(file),
                       read_blob(file),
                       read_number<float>(file),
                       read_blob(file),
                       read_list(file, read_blob),
                       read_list(file, read_output)};
    if (next.model.empty()) {
      cases.back().later_runs.push_back({std::move(next.inputs), std::move(next.outputs)});
    } else {
      cases.push_back(std::move(next));
    }
  }
  return cases;
}

}  // namespace plumb::test
