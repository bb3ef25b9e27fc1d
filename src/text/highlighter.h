#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "text/text_plan.h"

namespace winnow {

// Marks where a query matches a text. Each word or positional part that is not negated is marked
// where it holds, whether or not the rest of the query does, since that may be in other fields. One
// thread at a time may use it.
class Highlighter {
 public:
  struct Passages {
    std::string text;  // With no match, the start of the text.
    bool has_match;
  };

  // It keeps no reference to its arguments.
  static Result<Highlighter> Open(const TextQuery& query, std::span<const SearchedField> fields,
                                  const HighlightOptions& options);
  Highlighter(Highlighter&&) noexcept;
  Highlighter& operator=(Highlighter&&) noexcept;
  ~Highlighter();

  // `field` is a place among the fields.
  Result<Passages> Highlight(std::uint32_t field, std::string_view text);

 private:
  class State;

  explicit Highlighter(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace winnow
