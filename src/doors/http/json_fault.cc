#include "doors/http/json_fault.h"

#include <fmt/format.h>

#include <algorithm>

#include "expr/json.h"
#include "expr/parse.h"
#include "sql/words.h"

namespace winnow::http {
namespace {

// It follows the brackets, and leaves each string, number and word to ParseJson().
class FaultFinder {
 public:
  explicit FaultFinder(std::string_view text) : text_(text) {}

  std::optional<std::string> Find() {
    if (ReadValue(0) && SkipSpaces() != text_.size()) Expected("nothing more");
    return fault_;
  }

 private:
  std::size_t SkipSpaces() {
    return at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
  }
  bool At(char mark) { return SkipSpaces() < text_.size() && text_[at_] == mark; }
  bool Accept(char mark) {
    const bool is_there = At(mark);
    if (is_there) ++at_;
    return is_there;
  }

  bool Report(std::string_view cause) {
    fault_ = fmt::format(
        "{}{}{}{}", sql::Excerpt(path_), path_.empty() ? "" : ": ", cause,
        at_ == text_.size() ? ", where the text ends" : fmt::format(", at byte {}", at_ + 1));
    return false;
  }
  bool Expected(std::string_view what) {
    return Report(fmt::format("invalid JSON: expected {}", what));
  }

  bool ReadScalar() {
    std::size_t end = at_;
    if (At('"')) {
      for (++end; end < text_.size() && text_[end] != '"'; ++end) end += text_[end] == '\\' ? 1 : 0;
      ++end;
    } else {
      end = text_.find_first_of(" \t\r\n,:[]{}\"", at_);
    }
    const std::string_view token = text_.substr(at_, end - at_);
    if (token.empty()) return Expected("a value");
    if (!IsValidUtf8(token)) return Report("the text is not valid UTF-8");
    if (std::string_view("\"-0123456789tfn").find(token[0]) == std::string_view::npos) {
      return Expected("a value");
    }
    if (const Result<Value> parsed = ParseJson(token); !parsed) {
      return Report(parsed.error().message);
    }
    at_ += token.size();
    return true;
  }

  bool ReadKey() {
    if (!At('"')) return Expected("a key in double quotes");
    const std::size_t begin = at_;
    if (!ReadScalar()) return false;
    if (!path_.empty()) path_ += '.';
    path_ += text_.substr(begin + 1, at_ - begin - 2);
    return Accept(':') || Expected("':'");
  }

  bool ReadValue(std::size_t depth) {
    const bool is_object = At('{');
    if (!is_object && !At('[')) return ReadScalar();
    if (depth > kJsonDepthMax) {
      return Report(fmt::format("it is nested deeper than the limit of {}", kJsonDepthMax));
    }
    ++at_;
    const char closer = is_object ? '}' : ']';
    if (Accept(closer)) return true;
    const std::size_t path_size = path_.size();
    std::size_t place = 0;
    do {
      if (!is_object) path_ += fmt::format("[{}]", place++);
      if ((is_object && !ReadKey()) || !ReadValue(depth + 1)) return false;
      path_.resize(path_size);
    } while (Accept(','));
    return Accept(closer) || Expected(fmt::format("',' or '{}'", closer));
  }

  const std::string_view text_;
  std::size_t at_ = 0;
  std::string path_;
  std::optional<std::string> fault_;
};

}  // namespace

std::optional<std::string> FindJsonFault(std::string_view text) { return FaultFinder(text).Find(); }

}  // namespace winnow::http
