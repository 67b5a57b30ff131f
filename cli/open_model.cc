#include "cli/open_model.h"

#include <utility>

#include "analysis/runner.h"
#include "text/strings.h"

namespace plumb::cli {
namespace {

Outcome<formats::ModelFile> decode_model(const std::string& path, const SharedBytes& bytes) {
  Outcome<formats::ModelFile> file = formats::read_model(bytes);
  if (!file) return refusal("cannot load ", path, ": ", file.error().message());
  return file;
}

}  // namespace

Outcome<formats::ModelFile> read_model_file(const std::string& path) {
  PLUMB_TRY_VALUE(bytes, runtime::read_file(path));
  return decode_model(path, bytes);
}

Outcome<OpenModel> open_model(const Arguments& arguments) {
  PLUMB_TRY_VALUE(bytes, runtime::read_file(arguments.model));
  PLUMB_TRY_VALUE(file, decode_model(arguments.model, bytes));
  const Outcome<runtime::SharedModel> compiled = analysis::compile_shared(file, arguments.options);
  if (compiled) return OpenModel{std::move(file), *compiled, bytes};
  const LoadError failure = cannot_run(arguments.model, compiled.error());
  ModelOptions unresized = arguments.options;
  unresized.shapes.clear();
  if (arguments.options.shapes.empty() || !analysis::compile_shared(file, unresized))
    return failure;
  return refusal(failure.message(), "\nThe model loads without --shape.");
}

LoadError cannot_run(const std::string& path, const LoadError& reasons) {
  return cannot("run", path, reasons);
}

LoadError cannot(std::string_view verb, const std::string& path, const LoadError& reasons) {
  const std::vector<std::string_view> lines = split(reasons.message(), "\n");
  return refusal("cannot ", verb, " ", path, lines.size() == 1 ? ": " : ":\n  ",
                 join(lines, "\n  "));
}

}  // namespace plumb::cli
