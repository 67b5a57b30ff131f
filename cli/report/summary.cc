#include "cli/report/summary.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "cli/report/describe.h"
#include "cli/report/table.h"
#include "cli/report/terminal.h"
#include "core/dtype.h"
#include "tasks/classes/ranking.h"

namespace plumb::cli {
namespace {

std::string element_text(DType type, double value) {
  return is_float(scalar_type(type)) ? concat(value) : fixed(value, 0);
}

// Whether the scores look like a softmax's, allowing for what quantizing loses of small ones.
bool are_probabilities(const TensorInfo& output, std::span<const double> scores) {
  double total = 0;
  for (const double score : scores) {
    const double real = runtime::real_value(output, score);
    if (real < 0 || real > 1) return false;
    total += real;
  }
  return total > 0.5 && total < 1.1;
}

// Returns the table, and appends the same to `items`.
std::string rank_classes(const TensorInfo& output, std::span<const double> scores,
                         const tasks::Labels& labels, const Arguments& arguments,
                         Json::Array& items) {
  const bool probabilities = are_probabilities(output, scores);
  const bool named = !labels.names.empty();
  const bool quantized = !is_float(output.type) && output.scale != 0;
  std::vector<Row> rows = {
      {named ? "class" : "index", named ? "label" : "", quantized ? "stored" : "", "score"}};
  Json::Array ranked;
  for (const std::size_t index : tasks::top_classes(scores, arguments.top)) {
    const double real = runtime::real_value(output, scores[index]);
    if (arguments.threshold && (std::isnan(real) || real < *arguments.threshold)) break;
    const std::string name = named ? labels.names[index] : "";
    rows.push_back({concat(index), name, quantized ? fixed(scores[index], 0) : "",
                    probabilities ? percent(real, 1) : concat(real),
                    probabilities ? bar(real, 20) : ""});
    ranked.emplace_back(Json::Object{{"class", index},
                                     {"label", Json::text_or_null(name)},
                                     {"score", real},
                                     {"stored", scores[index]}});
  }
  items.emplace_back(ranked);
  return table("rlrrl", rows);
}

}  // namespace

void summarize_values(const TensorInfo& output, const runtime::Bytes& bytes, Reply& reply) {
  constexpr std::size_t kShown = 8;
  const std::vector<double> values = runtime::stored_values(output.type, bytes);
  if (values.empty()) return;
  double minimum = NAN;
  double maximum = NAN;
  for (const double value : values) {
    minimum = std::fmin(minimum, value);
    maximum = std::fmax(maximum, value);
  }
  const double mean =
      std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
  const auto text = [&](double value) { return element_text(output.type, value); };
  reply.text +=
      concat("  [", join(std::span(values).first(std::min(kShown, values.size())), " ", text),
             values.size() > kShown ? " ...]" : "]", "\n");
  if (values.size() > 1) {
    reply.text += concat("  min ", text(minimum), ", max ", text(maximum), ", mean ", mean, "\n");
  }
  reply.json.insert(reply.json.end(), {{"min", minimum}, {"max", maximum}, {"mean", mean}});
}

void summarize_classes(const TensorInfo& output, const runtime::Bytes& bytes,
                       const tasks::Labels& labels, const Arguments& arguments, Reply& reply) {
  constexpr std::size_t kItemsShown = 8;
  const std::vector<double> scores = runtime::stored_values(output.type, bytes);
  const std::size_t classes = tasks::class_count(output);
  const std::size_t batch = scores.size() / classes;
  reply.text += describe_notes(labels.notes);
  Json::Array items;
  for (std::size_t item = 0; item < batch; ++item) {
    const std::string ranking = rank_classes(
        output, std::span(scores).subspan(item * classes, classes), labels, arguments, items);
    if (item >= kItemsShown) continue;
    reply.text += concat("\n", batch > 1 ? concat("  Item ", item, "\n") : "", ranking);
  }
  if (batch > kItemsShown) {
    reply.text += concat("\n  --json lists the other ", batch - kItemsShown, ".\n");
  }
  reply.json.emplace_back("top", items);
}

}  // namespace plumb::cli
