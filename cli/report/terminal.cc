#include "cli/report/terminal.h"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <vector>

#include "ir/graph.h"
#include "platform/environment.h"
#include "text/strings.h"

namespace plumb::cli {
namespace {

// How many bytes of a control character start `text`: one of ASCII's, or two of UTF-8's C1 set.
std::size_t control_length(std::string_view text) {
  const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(text[at]); };
  if ((byte(0) < ' ' && byte(0) != '\n') || byte(0) == 0x7f) return 1;
  return text.size() > 1 && byte(0) == 0xc2 && byte(1) < 0xa0 ? 2 : 0;
}

}  // namespace

std::string without_controls(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const std::size_t length = control_length(text);
    if (length == 0) safe += text[0];
    safe += printable(text.substr(0, length));
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return safe;
}

std::string on_one_line(std::string_view text) {
  std::vector<std::string_view> lines = split(text, "\r\n");
  std::erase(lines, "");
  return join(lines, " ");
}

Outcome<> print(const std::string& text) {
  if (std::fputs(text.c_str(), stdout) != EOF && std::fflush(stdout) == 0) return {};
  return refusal("cannot write to standard output: ", std::strerror(errno));
}

void complain(std::string_view message) {
  std::fputs(concat("plumb: ", without_controls(message), "\n").c_str(), stderr);
}

std::string bar(double share, int width) {
  const double letters = share > 0 ? std::round(std::min(share, 1.0) * width) : 0;
  std::string drawn(static_cast<std::size_t>(letters), '#');
  return drawn;
}

ProgressBar::ProgressBar(std::size_t total)
    : visible_(platform::standard_error_is_terminal()), total_(total) {}

void ProgressBar::advance() {
  constexpr int kWidth = 40;
  total_ = std::max(total_, ++done_);
  const std::size_t thousandths = 1 + done_ * 1000 / total_;
  if (!visible_ || thousandths == drawn_thousandths_) return;
  drawn_thousandths_ = thousandths;
  const double share = static_cast<double>(done_) / static_cast<double>(total_);
  std::fprintf(stderr, "\r[%-*s] %zu of %zu", kWidth, bar(share, kWidth).c_str(), done_, total_);
}

void ProgressBar::erase() {
  if (drawn_thousandths_ != 0) std::fputs("\r\033[K", stderr);
  drawn_thousandths_ = 0;
}

}  // namespace plumb::cli
