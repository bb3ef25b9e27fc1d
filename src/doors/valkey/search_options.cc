#include "doors/valkey/search_options.h"

namespace winnow::valkey {

Result<bool> QueryOptions::Take(Arguments& rest) {
  constexpr std::int64_t kMost = std::numeric_limits<std::int32_t>::max();
  if (rest.Take("PARAMS")) {
    WINNOW_ASSIGN(const Strings pairs, rest.Counted());
    if (pairs.size() % 2 != 0) return Refuse("Parameter count must be an even number.");
    for (std::size_t i = 0; i < pairs.size(); i += 2) {
      if (!parameters.emplace(pairs[i], pairs[i + 1]).second)
        return Refuse("Parameter `{}` is defined twice.", Shown(pairs[i]));
    }
  } else if (rest.Take("DIALECT")) {
    WINNOW_ASSIGN(dialect, rest.Integer(2, 4));
  } else if (rest.Take("TIMEOUT")) {
    WINNOW_ASSIGN(timeout_ms, rest.Integer(0, kMost));
  } else if (rest.Take("VERBATIM")) {
    is_verbatim = true;
  } else if (rest.Take("SLOP")) {
    WINNOW_ASSIGN(slop, rest.Integer(-1, kMost));
  } else if (rest.Take("INORDER")) {
    in_order = true;
  } else if (rest.Take("INFIELDS")) {
    WINNOW_ASSIGN(in_fields, rest.Counted());
  } else if (rest.Take("SCORER")) {
    WINNOW_ASSIGN(scorer, rest.Word());
  } else {
    // On one server, these all mean the same.
    return IsOneOf(rest.front(),
                   {"localonly", "allshards", "someshards", "consistent", "inconsistent"}) &&
           rest.Word();
  }
  return true;
}

Result<void> QueryOptions::CheckScorer() const {
  if (IsOneOf(scorer, {"bm25std", "bm25"})) return {};
  return Fail(ErrorCode::kUnsupported, "SCORER {} is not supported: scores are BM25STD",
              Shown(scorer));
}

}  // namespace winnow::valkey
