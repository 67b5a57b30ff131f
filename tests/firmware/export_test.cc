// Every operator exports, with all the sources that it needs. tests/e2e/ builds and runs
// exports.
#include "firmware/export/export.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>
#include <set>
#include <sstream>

#include "emulator/object_cache.h"
#include "firmware/export/export_folder.h"
#include "firmware/export/export_sources.h"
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

TEST(Export, EveryKernelComesWithAllThatItIncludes) {
  for (const Target target : {Target::portable, Target::cortex_m4, Target::cortex_m55}) {
    const std::vector<firmware::SourceFiles> exports = exports_of_all_kernels(target);
    EXPECT_GT(exports.size(), 50);
    for (const firmware::SourceFiles& files : exports) {
      for (const auto& [path, text] : files) {
        for (const std::string_view included : firmware::included_paths(text)) {
          const auto place = std::filesystem::path(path).parent_path() / included;
          EXPECT_TRUE(files.contains(place.lexically_normal())) << path << " includes " << included;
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
    for (const auto& [path, text] : files) {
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
  EXPECT_TRUE(firmware::write_export(folder->path(), "net", {{"net.h", "b"}}));
}

TEST(ObjectCache, AKeyChangesWithTheCompilerAndWithWhatIsIncludedAlone) {
  const firmware::SourceFiles files = {{"src/a/kernel.cc", "#include \"../b/near.h\"\n"},
                                       {"src/b/near.h", "#include \"far.h\"\n"},
                                       {"src/far.h", ""},
                                       {"src/other.h", ""}};
  const auto key = [&](const char* compiler, const char* edited) {
    firmware::SourceFiles changed = files;
    changed[edited] += "// edited";
    return emulator::ObjectCache(compiler).key(changed, "src/a/kernel.cc");
  };
  const std::string first = emulator::ObjectCache("gcc").key(files, "src/a/kernel.cc");
  EXPECT_EQ(key("gcc", "src/other.h"), first);
  EXPECT_NE(key("clang", "src/other.h"), first);
  EXPECT_NE(key("gcc", "src/a/kernel.cc"), first);
  EXPECT_NE(key("gcc", "src/far.h"), first);
}

}  // namespace
}  // namespace plumb::test
