#include "text/naive_search.h"

#include <algorithm>
#include <cmath>

namespace winnow::text_test {
namespace {

bool Searches(const TextQuery& word, std::uint32_t field) {
  return word.fields.empty() || std::ranges::count(word.fields, field) != 0;
}

bool IsPattern(const TextQuery& word) { return word.has_wildcards || word.edits != 0; }

// 0 if it varies.
int LengthOf(const TextQuery& query) {
  if (query.parts.empty()) return 1;
  if (query.kind == Kind::kNotNear) return LengthOf(query.parts[0]);
  if (query.kind > Kind::kPhrase) return 0;
  int sum = 0;
  for (const TextQuery& part : query.parts) {
    const int length = LengthOf(part);
    if (length == 0 || (query.kind != Kind::kPhrase && length != LengthOf(query.parts[0])))
      return 0;
    sum += length;
  }
  return query.kind == Kind::kPhrase ? sum : LengthOf(query.parts[0]);
}

bool HasEnough(const TextQuery& query, const std::vector<bool>& has) {
  const std::size_t count = std::ranges::count(has, true);
  if (query.kind == Kind::kNot) return count == 0;
  if (query.kind == Kind::kOr) return count != 0;
  if (query.kind == Kind::kMaybe || query.kind == Kind::kNotNear) return has[0];
  if (query.kind == Kind::kQuorum) return count >= std::min<std::size_t>(query.number, has.size());
  return count == has.size();
}

bool AreNear(const TextQuery& query, std::pair<int, int> a, std::pair<int, int> b) {
  const auto holds = [&](std::pair<int, int> left, std::pair<int, int> right, std::size_t side) {
    const int between = right.first - left.second - 1;
    return (between >= 0 && between < static_cast<int>(query.number)) ||
           (LengthOf(query.parts[side]) == 0 && left.first < right.first &&
            right.second < left.second);
  };
  return holds(a, b, 0) || holds(b, a, 1);
}

bool IsPlainPhrase(const TextQuery& query) {
  const auto is_plain = [](const TextQuery& part) {
    return part.parts.empty() && !IsPattern(part) && !part.starts_field && !part.ends_field &&
           part.position_max == 0;
  };
  return query.kind == Kind::kPhrase && std::ranges::all_of(query.parts, is_plain) &&
         query.parts.front().kind == Kind::kWords && query.parts.back().kind == Kind::kWords;
}

}  // namespace

bool FitsWildcards(std::string_view pattern, std::string_view word) {
  if (pattern.empty()) return word.empty();
  const char first = pattern[0];
  if ((first == '*' || first == '%') && FitsWildcards(pattern.substr(1), word)) return true;
  if (word.empty() || (first != '*' && first != '%' && first != '?' && first != word[0])) {
    return false;
  }
  return FitsWildcards(pattern.substr(first == '*' ? 0 : 1), word.substr(1));
}

std::size_t EditsBetween(std::string_view a, std::string_view b) {
  if (a.empty() || b.empty()) return a.size() + b.size();
  if (a[0] == b[0]) return EditsBetween(a.substr(1), b.substr(1));
  return 1 + std::min({EditsBetween(a.substr(1), b), EditsBetween(a, b.substr(1)),
                       EditsBetween(a.substr(1), b.substr(1))});
}

NaiveSearch::NaiveSearch(const std::vector<Texts>& texts, std::vector<double> weights)
    : words_(texts.size()), rows_of_(texts.size()), weights_(std::move(weights)) {
  for (std::size_t field = 0; field < texts.size(); ++field) {
    double total = 0;
    for (std::uint32_t row = 0; row < texts[field].size(); ++row) {
      for (const std::string& word : words_[field].emplace_back(SplitAtSpaces(texts[field][row]))) {
        Numbers& rows = rows_of_[field][word];
        if (rows.empty() || rows.back() != row) rows.push_back(row);
        ++total;
      }
    }
    mean_lengths_.push_back(total / static_cast<double>(texts[field].size()));
  }
}

void NaiveSearch::Learn(const TextQuery& query, bool is_in_phrase, int& place) {
  const bool shares = is_in_phrase && query.kind == Kind::kOr;
  const int first = place;
  for (const TextQuery& part : query.parts) {
    const int reached = std::exchange(place, shares ? first : place);
    Learn(part, shares || query.kind == Kind::kPhrase, place);
    place = std::max(place, reached);
  }
  if (query.parts.empty()) ++place;
  if (query.kind != Kind::kWords) return;
  Facts& facts = facts_[&query] = {place, query.text + std::to_string(query.edits)};
  std::set<std::uint32_t> anywhere;
  for (std::uint32_t field = 0; field < words_.size(); ++field) {
    double most = 0;
    for (const auto& [word, rows] : rows_of_[field]) {
      const std::size_t edits = query.edits == 0 ? 0 : EditsBetween(query.text, word);
      if (query.edits == 0 ? !FitsWildcards(query.text, word) : edits > query.edits) continue;
      facts.edits[word] = edits;
      most = std::max(most, static_cast<double>(rows.size()));
      anywhere.insert(rows.begin(), rows.end());
    }
    const auto all = static_cast<double>(words_[0].size());
    facts.idfs.push_back(std::log(1 + (all - most + 0.5) / (most + 0.5)) * query.boost);
  }
  facts.rows = static_cast<double>(anywhere.size());
}

std::vector<std::optional<double>> NaiveSearch::Run(const TextQuery& query, Ranker ranker) {
  facts_.clear();
  int place = 0;
  Learn(query, false, place);
  std::vector<std::optional<double>> scores(words_[0].size());
  for (row_ = 0; row_ < scores.size(); ++row_) {
    const std::optional<Match> match = MatchRow(query);
    if (!match) continue;
    scores[row_] = ranker == Ranker::kNone    ? 1
                   : ranker == Ranker::kOkapi ? match->okapi
                                              : Manticore(match->uses, ranker);
  }
  return scores;
}

std::optional<NaiveSearch::Match> NaiveSearch::MatchRow(const TextQuery& query) const {
  Match match;
  std::vector<bool> has;
  if (query.kind != Kind::kWords && query.kind < Kind::kPhrase) {
    for (const TextQuery& part : query.parts) {
      std::optional<Match> found = MatchRow(part);
      has.push_back(found.has_value());
      if (!found) continue;
      match.okapi += found->okapi;
      match.uses.merge(found->uses);
    }
    return HasEnough(query, has) ? std::optional(match) : std::nullopt;
  }
  for (std::uint32_t field = 0; field < words_.size(); ++field) {
    const std::optional<double> okapi = OkapiOf(query, field);
    Spans spans = okapi ? SpansOf(query, field) : Spans();
    if (spans.empty()) continue;
    for (auto& [ends, uses] : spans) match.uses.merge(uses);
    if (!IsPlainPhrase(query)) {
      match.okapi += *okapi;
      continue;
    }
    for (const TextQuery& part : query.parts) {
      if (part.kind != Kind::kWords) continue;
      match.okapi +=
          facts_.at(&part).idfs[field] * Saturate(static_cast<double>(spans.size()), field);
    }
  }
  return match.uses.empty() ? std::nullopt : std::optional(match);
}

double NaiveSearch::Saturate(double count, std::uint32_t field) const {
  const auto length = static_cast<double>(words_[field][row_].size());
  return weights_[field] * 2.2 * count /
         (count + 1.2 * (0.25 + 0.75 * length / mean_lengths_[field]));
}

std::optional<double> NaiveSearch::OkapiOf(const TextQuery& query, std::uint32_t field) const {
  double sum = 0;
  if (query.kind == Kind::kWords) {
    if (!Searches(query, field)) return std::nullopt;
    const Facts& facts = facts_.at(&query);
    std::map<std::string_view, double> counts;
    for (const std::string& word : words_[field][row_]) {
      if (facts.edits.contains(word)) ++counts[word];
    }
    for (const auto& [word, count] : counts) {
      const auto edits = static_cast<double>(facts.edits.at(std::string(word)));
      sum += facts.idfs[field] * Saturate(count, field) / (1 + edits);
    }
    return counts.empty() ? std::nullopt : std::optional(sum);
  }
  if (query.kind == Kind::kNotNear) return OkapiOf(query.parts[0], field);
  std::vector<bool> has;
  for (const TextQuery& part : query.parts) {
    const std::optional<double> score = OkapiOf(part, field);
    has.push_back(score.has_value());
    sum += score.value_or(0);
  }
  return HasEnough(query, has) ? std::optional(sum) : std::nullopt;
}

NaiveSearch::Spans NaiveSearch::SpansOfWord(const TextQuery& query, std::uint32_t field) const {
  const Texts& words = words_[field][row_];
  Spans spans;
  for (int at = 1; at <= std::ssize(words); ++at) {
    if (query.kind == Kind::kAnyWord) {
      spans[{at, at}] = {};
    } else if (Searches(query, field) && facts_.at(&query).edits.contains(words[at - 1]) &&
               (!query.starts_field || at == 1) && (!query.ends_field || at == std::ssize(words)) &&
               (query.position_max == 0 || at <= static_cast<int>(query.position_max))) {
      spans[{at, at}] = {{&query, field, at}};
    }
  }
  return spans;
}

NaiveSearch::Spans NaiveSearch::SpansOf(const TextQuery& query, std::uint32_t field) const {
  if (query.parts.empty()) return SpansOfWord(query, field);
  std::vector<Spans> parts;
  std::vector<bool> has;
  has.reserve(query.parts.size());
  for (const TextQuery& part : query.parts) {
    has.push_back(!parts.emplace_back(SpansOf(part, field)).empty());
  }
  Spans spans;
  if (!HasEnough(query, has)) return spans;
  if (query.kind < Kind::kPhrase) {
    for (Spans& part : parts) {
      for (auto& [ends, uses] : part) spans[ends].merge(uses);
    }
  } else if (query.kind == Kind::kNear || query.kind == Kind::kNotNear) {
    if (query.kind == Kind::kNotNear) spans = parts[0];
    for (const auto& [a, uses_of_a] : parts[0]) {
      for (const auto& [b, uses_of_b] : parts[1]) {
        if (!AreNear(query, a, b)) continue;
        if (query.kind == Kind::kNotNear) {
          spans.erase(a);
          continue;
        }
        Uses& uses = spans[{std::min(a.first, b.first), std::max(a.second, b.second)}];
        uses.insert(uses_of_a.begin(), uses_of_a.end());
        uses.insert(uses_of_b.begin(), uses_of_b.end());
      }
    }
  } else {
    Numbers order = Upto(parts.size());
    do {
      Chain(query, parts, order, 0, {}, 0, {}, spans);
    } while (query.kind == Kind::kProximity && std::ranges::next_permutation(order).found);
  }
  return spans;
}

void NaiveSearch::Chain(const TextQuery& query, const std::vector<Spans>& parts,
                        const Numbers& order, std::size_t done, Ends ends, int others,
                        const Uses& uses, Spans& out) const {
  if (done == parts.size()) return out[ends].insert(uses.begin(), uses.end());
  for (const auto& [next, more] : parts[order[done]]) {
    const int all_others = done == 0 ? 0 : others + next.first - ends.second - 1;
    if (next.first <= ends.second || (query.kind == Kind::kPhrase && all_others != 0) ||
        (query.kind == Kind::kProximity && all_others >= static_cast<int>(query.number))) {
      continue;
    }
    Uses both = uses;
    both.insert(more.begin(), more.end());
    Chain(query, parts, order, done + 1, {done == 0 ? next.first : ends.first, next.second},
          all_others, both, out);
  }
}

double NaiveSearch::Manticore(const Uses& uses, Ranker ranker) const {
  std::set<std::string> all_words;
  for (const auto& [word, facts] : facts_) all_words.insert(facts.key);
  std::map<std::string, const Facts*> used_words;
  std::map<std::pair<std::uint32_t, int>, std::set<int>> aligned;
  for (const Use& use : uses) {
    const Facts& facts = facts_.at(use.word);
    used_words[facts.key] = &facts;
    aligned[{use.field, use.position - facts.place}].insert(facts.place);
  }
  std::vector<std::size_t> lcs(words_.size());
  for (const auto& [where, places] : aligned) {
    lcs[where.first] =
        ranker == Ranker::kProximityBm25 ? std::max(lcs[where.first], places.size()) : 1;
  }
  double fields = 0;
  for (std::size_t i = 0; i < lcs.size(); ++i) fields += static_cast<double>(lcs[i]) * weights_[i];
  const auto all = static_cast<double>(words_[0].size());
  double sum = 0;
  for (const auto& [key, facts] : used_words) {
    double count = 0;
    for (const std::vector<Texts>& field : words_) {
      for (const std::string& word : field[row_]) count += facts->edits.contains(word) ? 1 : 0;
    }
    const double idf = std::log((all - facts->rows + 1) / facts->rows) / (2 * std::log(all + 1)) /
                       static_cast<double>(all_words.size());
    sum += idf * count / (count + 1.2);
  }
  return 1000 * fields + std::trunc(1000 * (0.5 + sum));
}

}  // namespace winnow::text_test
