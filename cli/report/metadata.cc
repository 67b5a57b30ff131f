#include "cli/report/metadata.h"

#include <algorithm>

#include "cli/report/table.h"
#include "cli/report/terminal.h"
#include "tasks/inputs/pixel_values.h"
#include "tasks/predictions/meanings.h"

namespace plumb::cli {
namespace {

// A table of facts and the same as JSON. A fact that is not known has no row, and is null.
struct Facts {
  std::vector<Row> rows = {};
  Json::Object json = {};

  void add(const char* key, const std::string& text, const Json& value) {
    std::string name = key;
    std::ranges::replace(name, '_', ' ');
    if (!text.empty()) rows.push_back({name, on_one_line(text)});
    json.emplace_back(key, text.empty() ? Json() : value);
  }

  void add(const char* key, const std::string& text) { add(key, text, text); }
};

Facts tensor_facts(const formats::TensorMetadata& tensor, const std::string& meaning) {
  Facts facts;
  facts.add("name", tensor.name);
  facts.add("meaning", meaning);
  facts.add("description", tensor.description);
  return facts;
}

Facts input_facts(const formats::TensorMetadata& input) {
  Facts facts = tensor_facts(input, tasks::input_meaning(input));
  const formats::Normalization normalization =
      input.normalization.value_or(formats::Normalization());
  const char* value = input.content == formats::TensorContent::image ? "pixel" : "value";
  facts.add("normalization",
            input.normalization ? tasks::describe_normalization(normalization, value) : "",
            Json::Object{{"mean", Json::array_of(normalization.mean)},
                         {"std", Json::array_of(normalization.deviation)}});
  facts.json.emplace_back("sample_rate", input.sample_rate == 0 ? Json() : input.sample_rate);
  facts.json.emplace_back("channels", input.audio_channels == 0 ? Json() : input.audio_channels);
  return facts;
}

std::string describe_labels(std::span<const std::string> labels) {
  constexpr std::size_t kShown = 5;
  if (labels.empty()) return "";
  return concat(grouped(std::ssize(labels)), ": ",
                join(labels.first(std::min(labels.size(), kShown)), "; "),
                labels.size() > kShown ? "; ..." : "");
}

Facts output_facts(const formats::TensorMetadata& output, const tasks::OutputMeaning& meaning) {
  Facts facts = tensor_facts(output, meaning.meaning);
  facts.add("labels", describe_labels(meaning.labels), Json::array_of(meaning.labels));
  facts.add("labels_error", meaning.labels_problem);
  facts.add("threshold", output.min_score ? concat(*output.min_score) : "",
            output.min_score.value_or(0));
  return facts;
}

void add_tensor(const char* role, const Facts& facts, Json::Array& described, Reply& reply) {
  if (!facts.rows.empty()) {
    reply.text +=
        concat("\nMetadata of ", role, " ", described.size(), "\n", table("ll", facts.rows));
  }
  described.emplace_back(facts.json);
}

}  // namespace

void report_metadata(const tasks::DescribedModel& model, Reply& reply) {
  if (!model.metadata) {
    const std::string problem = model.metadata.error().message();
    reply.text += "\nMetadata\n" + table("ll", {{"error", problem}});
    reply.json.emplace_back("metadata", Json::Object{{"error", problem}});
    return;
  }
  const formats::ModelMetadata& metadata = *model.metadata;
  if (!metadata.is_present) {
    reply.json.emplace_back("metadata", Json());
    return;
  }
  Facts facts;
  facts.add("name", metadata.name);
  facts.add("version", metadata.version);
  facts.add("author", metadata.author);
  facts.add("licence", metadata.licence);
  facts.add("description", metadata.description);
  if (!facts.rows.empty()) reply.text += "\nMetadata\n" + table("ll", facts.rows);

  Json::Array inputs;
  for (const formats::TensorMetadata& input : metadata.inputs) {
    add_tensor("input", input_facts(input), inputs, reply);
  }
  Json::Array outputs;
  const std::vector<tasks::OutputMeaning> meanings = tasks::output_meanings(model);
  for (std::size_t k = 0; k < meanings.size(); ++k) {
    add_tensor("output", output_facts(metadata.outputs[k], meanings[k]), outputs, reply);
  }
  facts.json.insert(facts.json.end(), {{"inputs", inputs}, {"outputs", outputs}});
  reply.json.emplace_back("metadata", facts.json);
}

}  // namespace plumb::cli
