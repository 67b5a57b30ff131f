// Every operator exports, with all the sources that it needs. tests/e2e/ builds and runs
// exports.
#include "firmware/export/export.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>
#include <set>
#include <sstream>

#include "firmware/export/export_folder.h"
#include "platform/process.h"
#include "support/stored_case.h"

namespace plumb::test {
namespace {

Outcome<runtime::CompiledModel> compile_stored(const test::StoredCase& stored, Target target) {
  const auto bytes = std::as_bytes(std::span(stored.model));
  PLUMB_TRY_VALUE(file, formats::read_model(share({bytes.begin(), bytes.end()})));
  return runtime::compile(std::move(file), {.target = target});
}

// The exports of enough stored cases to use every kernel that any of them does.
std::vector<firmware::SourceFiles> exports_of_all_kernels(Target target) {
  std::vector<firmware::SourceFiles> exports;
  std::set<std::string> kernels;
  for (const std::string& family : test::stored_families()) {
    for (const test::StoredCase& stored : test::read_family(family)) {
      if (stored.outputs.empty()) continue;
      const auto model = compile_stored(stored, target);
      EXPECT_TRUE(model) << stored.name << ": " << model.error().message();
      if (!model) continue;
      const std::size_t known = kernels.size();
      for (const Layer& layer : model->program.layers) kernels.insert(layer.kernel.name);
      if (kernels.size() == known) continue;
      const auto files = firmware::export_model(*model, "net");
      EXPECT_TRUE(files) << stored.name << ": " << files.error().message();
      if (files) exports.push_back(*files);
    }
  }
  return exports;
}

// The files that a compiler with no search path would open.
std::vector<std::string> includes_in_text(const std::filesystem::path& path,
                                          const std::string& text) {
  constexpr std::string_view kDirective = "#include \"";
  std::vector<std::string> includes;
  for (std::size_t at = text.find(kDirective); at != text.npos; at = text.find(kDirective, at)) {
    at += kDirective.size();
    const std::string spelled = text.substr(at, text.find('"', at) - at);
    includes.push_back((path.parent_path() / spelled).lexically_normal());
  }
  return includes;
}

TEST(Export, EveryKernelComesWithAllThatItIncludes) {
  for (const Target target : {Target::portable, Target::cortex_m4, Target::cortex_m55}) {
    const std::vector<firmware::SourceFiles> exports = exports_of_all_kernels(target);
    EXPECT_GT(exports.size(), 50);
    for (const firmware::SourceFiles& files : exports) {
      for (const auto& [path, file] : files) {
        EXPECT_EQ(file.includes, includes_in_text(path, file.text)) << path;
        for (const std::string& included : file.includes) {
          EXPECT_TRUE(files.contains(included)) << path << " includes " << included;
        }
      }
    }
  }
}

#if defined(PLUMB_KERNEL_OBJECTS)
// Compiling every export would take minutes. The library's objects are of the same sources.
TEST(Export, EveryKernelComesWithAllThatItCalls) {
  std::set<platform::CommandLine> checked;
  for (const firmware::SourceFiles& files : exports_of_all_kernels(Target::portable)) {
    platform::CommandLine command = {"nm", "--extern-only", "--format=posix"};
    for (const auto& [path, file] : files) {
      if (path.ends_with(".cc") && !path.starts_with("src/net")) command.push_back(path + ".o");
    }
    if (command.size() == 3 || !checked.insert(command).second) continue;
    const auto listing = platform::run_program(command, PLUMB_KERNEL_OBJECTS);
    ASSERT_TRUE(listing) << listing.error().message();
    std::set<std::string> called;
    std::set<std::string> defined;
    std::istringstream lines(*listing);
    for (std::string line; std::getline(lines, line);) {
      std::string symbol;
      char kind = 0;
      std::istringstream(line) >> symbol >> kind;
      if (symbol.starts_with("_Z")) (kind == 'U' ? called : defined).insert(symbol);
    }
    EXPECT_THAT(called, testing::IsSubsetOf(defined)) << join(command, " ");
  }
  EXPECT_GT(checked.size(), 10);
}
#endif

TEST(Export, ReplacesWhatTheFirstReleaseWrote) {
  const auto folder = platform::make_temporary_folder();
  std::ofstream(folder->path() / "net.h")
      << "/* Written by `plumb export` for net. Checksum 3826002220. */\na";
  EXPECT_TRUE(firmware::write_export(folder->path(), "net", {{"net.h", {"b"}}}));
}

}  // namespace
}  // namespace plumb::test
