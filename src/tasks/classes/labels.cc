#include "tasks/classes/labels.h"

#include <algorithm>

#include "runtime/compile.h"
#include "text/strings.h"

namespace plumb::tasks {
namespace {

struct LabelLines {
  std::vector<std::string> names = {};
  bool has_gap = false;  // A blank line comes before the last name.
};

LabelLines label_lines(std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  const bool has_newlines = text.find('\n') != std::string_view::npos;
  LabelLines lines;
  bool after_blank = false;
  for (const std::string_view line : split(text, has_newlines ? "\n" : "\r")) {
    std::string name(trim(line));
    std::ranges::replace(name, '\t', ' ');
    after_blank |= name.empty();
    if (name.empty()) continue;
    lines.has_gap |= after_blank;
    lines.names.push_back(name);
  }
  return lines;
}

// The spellings of the published label files, which may put an index in front.
bool is_background(std::string_view name) {
  const std::string word = lower_case(trim(name, "0123456789:,_\" "));
  return word == "background" || word == "dummy" || word == "???" || word == "unlabeled";
}

}  // namespace

Outcome<Labels> parse_labels(std::string_view text, std::size_t classes) {
  if (text.find('\0') != std::string_view::npos) {
    return refusal("it is UTF-16 or not text at all; save it as UTF-8");
  }
  const LabelLines lines = label_lines(text);
  std::vector<std::string> names = lines.names;
  if (names.empty()) return refusal("it has no labels");
  if (names.size() == classes) return Labels{names};

  std::string counts = concat("it has ", counted(std::ssize(names), "label"),
                              ", but the model has ", counted(std::int64_t(classes), "class"));
  if (names.size() == classes + 1) {
    if (is_background(names.front())) {
      return Labels{{names.begin() + 1, names.end()},
                    "the model has no background class, so the first label is skipped"};
    }
    if (is_background(names.back())) {
      return Labels{{names.begin(), names.end() - 1},
                    "the model has no background class, so the last label is skipped"};
    }
    counts += concat(", and the first label, '", names.front(),
                     "', is not 'background'. Remove the line that is no class");
  }
  if (names.size() + 1 == classes && !lines.has_gap && !is_background(names.front())) {
    names.insert(names.begin(), "background");
    return Labels{names, "there is one label too few, so class 0 is taken to be the background"};
  }
  if (names.size() < classes && lines.has_gap) counts += "; blank lines do not count";
  return refusal(counts);
}

Outcome<Labels> read_labels(const std::string& path, std::size_t classes) {
  PLUMB_TRY_VALUE(file, runtime::read_file(path));
  Outcome<Labels> labels = parse_labels(as_text(file.bytes), classes);
  if (!labels) return refusal("cannot use ", path, " as labels: ", labels.error().message());
  return labels;
}

}  // namespace plumb::tasks
