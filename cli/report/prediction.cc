#include "cli/report/prediction.h"

#include <algorithm>
#include <cmath>

#include "cli/report/describe.h"
#include "cli/report/table.h"
#include "cli/report/terminal.h"

namespace plumb::cli {
namespace {

using tasks::HeardWindow;
using tasks::ScoredClass;

constexpr int kShareBarWidth = 20;

Json::Object class_json(const ScoredClass& scored) {
  return {{"label", Json::text_or_null(scored.label)},
          {"class", scored.index},
          {"score", scored.score}};
}

bool is_share(double score) { return score >= 0 && score <= 1; }

std::string describe_score(double score) {
  return is_share(score) ? percent(score, 1) : concat(score);
}

void report_detections(const tasks::Prediction& prediction, Reply& reply) {
  std::vector<Row> rows = {{"class", "label", "score", "left", "top", "right", "bottom"}};
  Json::Array described;
  // Without a picture's size, the edges are from 0 to 1.
  const int decimals = prediction.width == 1 && prediction.height == 1 ? 3 : 0;
  for (const tasks::Detection& object : *prediction.detections) {
    const double edges[] = {object.box.left, object.box.top, object.box.right, object.box.bottom};
    rows.push_back({concat(object.index), object.label, describe_score(object.score)});
    for (const double edge : edges) rows.back().push_back(fixed(edge, decimals));
    Json::Object json = class_json(object);
    json.emplace_back("box", Json::array_of(edges));
    described.emplace_back(json);
  }
  reply.text += concat("\n", counted(std::ssize(described), "object"), " in the picture of ",
                       prediction.width, "x", prediction.height, " pixels\n",
                       describe_notes(prediction.notes));
  if (!described.empty()) reply.text += "\n" + table("rlrrrrr", rows);
  reply.json.insert(
      reply.json.end(),
      {{"width", prediction.width}, {"height", prediction.height}, {"detections", described}});
}

void report_segments(const tasks::Prediction& prediction, Reply& reply) {
  std::vector<Row> rows = {{"class", "label", "share"}};
  Json::Array described;
  for (const tasks::Segment& segment : prediction.mask->segments) {
    rows.push_back({concat(segment.index), segment.label, percent(segment.share, 1),
                    bar(segment.share, kShareBarWidth)});
    described.emplace_back(Json::Object{{"label", Json::text_or_null(segment.label)},
                                        {"class", segment.index},
                                        {"share", segment.share}});
  }
  reply.text += concat("\n", counted(std::ssize(described), "class"), " in the picture\n",
                       describe_notes(prediction.notes), "\n", table("rlrl", rows));
  reply.json.emplace_back("segments", described);
}

// As in "1:02.50", or "1:00:02.50" from an hour on.
std::string describe_moment(double seconds) {
  const std::int64_t hundredths = std::llround(seconds * 100);
  const auto two_digits = [](std::int64_t number) { return concat(number / 10, number % 10); };
  const std::int64_t minutes = hundredths / 6000;
  return concat(
      minutes < 60 ? concat(minutes) : concat(minutes / 60, ":", two_digits(minutes % 60)), ":",
      two_digits(hundredths / 100 % 60), ".", two_digits(hundredths % 100));
}

// For windows in a row that have the same best class. The scores are those of the surest one.
Row passage_row(std::span<const HeardWindow> passage) {
  // A class with less than this share of the best score is not worth a person's attention.
  constexpr double kMinShareOfBest = 0.1;
  Row row = {describe_moment(passage.front().start_seconds),
             describe_moment(passage.back().end_seconds)};
  if (passage.front().top.empty()) return row;
  const std::vector<ScoredClass>& top =
      std::ranges::max_element(passage, {}, [](const auto& window) {
        return window.top[0].score;
      })->top;
  std::vector<std::string> others;
  for (const ScoredClass& other : std::span(top).subspan(1)) {
    if (other.score <= kMinShareOfBest * top[0].score) break;
    others.push_back(
        concat(tasks::display_name(other.label, other.index), " ", describe_score(other.score)));
  }
  row.insert(row.end(), {tasks::display_name(top[0].label, top[0].index),
                         describe_score(top[0].score), join(others, "; ")});
  return row;
}

std::string describe_passages(std::span<const HeardWindow> windows) {
  std::vector<Row> rows = {{"from", "to", "heard", "score", "also"}};
  while (!windows.empty()) {
    const auto end = std::ranges::find_if(windows, [&](const HeardWindow& window) {
      return !tasks::have_same_best(window.top, windows.front().top);
    });
    const std::size_t count = end - windows.begin();
    rows.push_back(passage_row(windows.first(count)));
    windows = windows.subspan(count);
  }
  return table("rrlrl", rows);
}

void report_windows(const tasks::Prediction& prediction, Reply& reply) {
  const std::vector<HeardWindow>& windows = *prediction.windows;
  Json::Array described;
  for (const HeardWindow& window : windows) {
    Json::Array top;
    for (const ScoredClass& scored : window.top) top.emplace_back(class_json(scored));
    described.emplace_back(Json::Object{
        {"start_s", window.start_seconds}, {"end_s", window.end_seconds}, {"top", top}});
  }
  reply.text += concat("\n", counted(std::ssize(windows), "window"), " in ",
                       fixed(windows.back().end_seconds, 2), " s of sound\n",
                       describe_notes(prediction.notes));
  if (prediction.has_heard_classes()) reply.text += "\n" + describe_passages(windows);
  reply.json.emplace_back("windows", described);
}

}  // namespace

void report_prediction(const tasks::Prediction& prediction, Reply& reply) {
  if (prediction.detections) {
    report_detections(prediction, reply);
  } else if (prediction.mask) {
    report_segments(prediction, reply);
  } else if (prediction.windows) {
    report_windows(prediction, reply);
  } else if (!prediction.top && !prediction.notes.empty()) {
    reply.text += "\nThe outputs are shown as tensors\n" + describe_notes(prediction.notes);
  }
  if (!prediction.notes.empty()) reply.json.emplace_back("notes", Json::array_of(prediction.notes));
}

}  // namespace plumb::cli
