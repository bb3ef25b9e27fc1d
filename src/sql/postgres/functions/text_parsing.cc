// Text into tsvector and tsquery, by the engine's analyzer.
#include <algorithm>
#include <optional>

#include "base/ascii.h"
#include "sql/postgres/functions/builtin.h"
#include "sql/postgres/functions/letter_case.h"
#include "sql/postgres/functions/text_configurations.h"
#include "sql/postgres/functions/text_matching.h"
#include "sql/postgres/types/text_search.h"
#include "text/analyzer.h"

namespace winnow::pg::builtin {
namespace {

using QueryKind = TsQuery::Kind;

// The words that PostgreSQL drops and the engine keeps. A question that is put to
// plainto_tsquery() would otherwise find only rows that have its "what" and its "does".
constexpr std::string_view kMoreEnglishStopWords =
    "about above after again against all am any because before being below between both can did do "
    "does doing don down during each few further having here hers herself him himself how itself "
    "just me more most my myself no nor not now off once only other ours ourselves out over own s "
    "same should some such t theirs themselves through too under until up very what when where "
    "while who whom why will yours yourself yourselves";

Result<Analyzer> OpenConfiguration(const TextConfiguration& configuration) {
  AnalyzerOptions options;
  options.keeps_accents = true;
  if (configuration.name != "simple") options.stemmer = configuration.name;
  if (!configuration.stop_list.empty()) {
    WINNOW_ASSIGN(options.stop_words, StopWordsOf(configuration.stop_list));
  }
  // The analyzer splits an entry into its words.
  if (configuration.name == "english") options.stop_words.emplace_back(kMoreEnglishStopWords);
  return Analyzer::Open(options);
}

Result<const TextConfiguration*> DefaultConfiguration(In in) {
  WINNOW_ASSIGN(const std::string name, in.environment.Setting("default_text_search_config"));
  if (const TextConfiguration* found = FindTextConfiguration(name)) return found;
  return Raise("42704", "text search configuration \"{}\" does not exist", name);
}

Out CurrentConfiguration(In in) {
  WINNOW_ASSIGN(const TextConfiguration* configuration, DefaultConfiguration(in));
  return Value::Int(configuration->oid);
}

// For a call of ([regconfig,] text).
Result<Analyzer*> AnalyzerFor(In in) {
  WINNOW_ASSIGN(const TextConfiguration* wanted,
                in.size() == 1 ? DefaultConfiguration(in)
                               : FindTextConfiguration(static_cast<Oid>(in.integer(0))));
  if (wanted == nullptr) {
    return Raise("42704", "text search configuration {} does not exist", in.integer(0));
  }
  auto& [opened, analyzer] = in.scratch.Get<std::pair<Oid, std::optional<Analyzer>>>();
  if (opened != wanted->oid) {
    WINNOW_ASSIGN(analyzer, OpenConfiguration(*wanted));
    opened = wanted->oid;
  }
  return &*analyzer;
}

// Calls visit(lexeme) for each word. That of a stop word is empty. As in PostgreSQL, an underscore
// parts words, and a word with a digit is not stemmed.
template <class Visit>
Result<void> ForEachLexeme(Analyzer& analyzer, std::string_view text, Visit visit) {
  std::string spaced(text);
  std::ranges::replace(spaced, '_', ' ');
  analyzer.tokenizer().Start(spaced);
  for (TextWord word{}; analyzer.tokenizer().Next(word);) {
    const bool has_digit = std::ranges::any_of(word.written, IsDigit);
    WINNOW_TRY(visit(analyzer.IsStopWord(word) ? std::string_view()
                     : has_digit               ? word.written
                                               : analyzer.TermOf(word.written)));
  }
  return {};
}

Out TextToVector(In in) {
  WINNOW_ASSIGN(Analyzer * analyzer, AnalyzerFor(in));
  TsVectorBuilder vector;
  std::size_t position = 0;
  WINNOW_TRY(ForEachLexeme(*analyzer, in.bytes(in.size() - 1), [&](std::string_view lexeme) {
    vector.Add(lexeme, ++position);
    return position % 4096 == 0 ? in.CheckStop() : Result<void>();
  }));
  return vector.Finish();
}

// Part of a query, and how many stop words have been dropped at its start and at its end. An empty
// one counts all but one of its words in both.
struct QueryPart {
  TsQuery query = {};
  std::size_t dropped_before = 0;
  std::size_t dropped_after = 0;

  [[nodiscard]] bool empty() const { return query.kind == QueryKind::kEmpty; }
};

Result<QueryPart> JoinParts(QueryKind kind, QueryPart left, QueryPart right,
                            std::size_t distance = 1) {
  if (kind != QueryKind::kPhrase) {
    if (left.empty() || right.empty()) return std::move(left.empty() ? right : left);
    WINNOW_ASSIGN(TsQuery joined,
                  JoinTsQueries(kind, std::move(left.query), std::move(right.query)));
    return QueryPart{std::move(joined)};
  }
  const std::size_t gap = left.dropped_after + distance + right.dropped_before;
  QueryPart part = {
      {}, left.empty() ? gap : left.dropped_before, right.empty() ? gap : right.dropped_after};
  WINNOW_ASSIGN(part.query,
                JoinTsQueries(kind, std::move(left.query), std::move(right.query),
                              static_cast<std::uint16_t>(std::min(gap, kPhraseDistanceMax))));
  return part;
}

QueryPart Negated(QueryPart part) {
  if (part.empty()) return part;
  TsQuery negation{QueryKind::kNot};
  negation.children.push_back(std::move(part.query));
  part.query = std::move(negation);
  return part;
}

// Each word has the weights and the prefix mark of `like`.
Result<QueryPart> JoinWords(Analyzer& analyzer, std::string_view text, QueryKind kind,
                            const TsQuery& like = {}) {
  QueryPart whole;
  bool is_first = true;
  WINNOW_TRY(ForEachLexeme(analyzer, text, [&](std::string_view lexeme) -> Result<void> {
    QueryPart word;
    if (!lexeme.empty())
      word.query = {QueryKind::kLexeme, std::string(lexeme), like.is_prefix, like.weights};
    WINNOW_ASSIGN(whole, std::exchange(is_first, false)
                             ? std::move(word)
                             : JoinParts(kind, std::move(whole), std::move(word)));
    return {};
  }));
  return whole;
}

Result<QueryPart> AnalyzeQuery(Analyzer& analyzer, const TsQuery& query) {
  if (query.children.empty()) {
    WINNOW_ASSIGN(QueryPart words, JoinWords(analyzer, query.lexeme, QueryKind::kPhrase, query));
    return QueryPart{std::move(words.query)};
  }
  WINNOW_ASSIGN(QueryPart left, AnalyzeQuery(analyzer, query.children[0]));
  if (query.kind == QueryKind::kNot) return Negated(std::move(left));
  WINNOW_ASSIGN(QueryPart right, AnalyzeQuery(analyzer, query.children[1]));
  return JoinParts(query.kind, std::move(left), std::move(right), query.distance);
}

Result<QueryPart> ReadWrittenQuery(Analyzer& analyzer, std::string_view text) {
  WINNOW_ASSIGN(const TsQuery written, ParseTsQuery(text));
  return AnalyzeQuery(analyzer, written);
}

template <QueryKind kKind>
Result<QueryPart> ReadWords(Analyzer& analyzer, std::string_view text) {
  return JoinWords(analyzer, text, kKind);
}

// Words, "phrases", -exclusions and OR. Nothing is a mistake.
Result<QueryPart> ReadWebQuery(Analyzer& analyzer, std::string_view text) {
  constexpr std::string_view kBetween = " \t\n\r\f\v!&|()<:\"";
  QueryPart any;
  QueryPart all;
  bool is_negated = false;
  bool follows_operand = false;
  while (!text.empty()) {
    if (text[0] != '"' && (text[0] == '-' || kBetween.find(text[0]) != std::string_view::npos)) {
      is_negated = is_negated != (text[0] == '-');
      text.remove_prefix(1);
      continue;
    }
    const std::size_t end = text[0] == '"' ? std::min(text.find('"', 1), text.size() - 1) + 1
                                           : std::min(text.find_first_of(kBetween), text.size());
    const std::string_view piece = text.substr(0, end);
    text.remove_prefix(end);
    const bool is_or = follows_operand && !is_negated &&
                       InCase(LetterCase::kLower, piece) == "or" &&
                       text.find_first_not_of(' ') != std::string_view::npos;
    follows_operand = !is_or;
    if (is_or) {
      WINNOW_ASSIGN(any, JoinParts(QueryKind::kOr, std::move(any), std::exchange(all, {})));
      continue;
    }
    WINNOW_ASSIGN(QueryPart words, JoinWords(analyzer, piece, QueryKind::kPhrase));
    if (std::exchange(is_negated, false)) words = Negated(std::move(words));
    WINNOW_ASSIGN(all, JoinParts(QueryKind::kAnd, std::move(all), std::move(words)));
  }
  return JoinParts(QueryKind::kOr, std::move(any), std::move(all));
}

template <Result<QueryPart> (*kRead)(Analyzer&, std::string_view)>
Out TextToQuery(In in) {
  WINNOW_ASSIGN(Analyzer * analyzer, AnalyzerFor(in));
  WINNOW_ASSIGN(const QueryPart whole, kRead(*analyzer, in.bytes(in.size() - 1)));
  return PackTsQuery(whole.query);
}

constexpr auto kPlainQuery = TextToQuery<ReadWords<QueryKind::kAnd>>;
constexpr auto kPhraseQuery = TextToQuery<ReadWords<QueryKind::kPhrase>>;

// Text is first made a tsvector, and a query that is text is plain words.
Out MatchUnparsedText(In in) {
  const auto parse = [&](Routine::Scalar body, std::size_t place) {
    return body({in.arguments.subspan(place, 1), {}, {}, in.environment, in.scratch, in.stop});
  };
  WINNOW_ASSIGN(const Value vector, parse(TextToVector, 0));
  WINNOW_ASSIGN(const Value query,
                in.types[1].id == TypeId::kTsquery ? Text(in.bytes(1)) : parse(kPlainQuery, 1));
  return Value::Bool(VectorMatches(vector.bytes(), UnpackTsQuery(query.bytes())));
}

constexpr auto kTextParsingRoutines = std::to_array<Routine>({
    Routine{"@@", "text tsquery -> bool", MatchUnparsedText}.Stable(),
    Routine{"@@", "text text -> bool", MatchUnparsedText}.Stable(),
    {"to_tsvector", "regconfig text -> tsvector", TextToVector, Meaning::kToTsvector},
    {"to_tsquery", "regconfig text -> tsquery", TextToQuery<ReadWrittenQuery>},
    {"plainto_tsquery", "regconfig text -> tsquery", kPlainQuery},
    {"phraseto_tsquery", "regconfig text -> tsquery", kPhraseQuery},
    {"websearch_to_tsquery", "regconfig text -> tsquery", TextToQuery<ReadWebQuery>},
    Routine{"to_tsvector", "text -> tsvector", TextToVector, Meaning::kToTsvector}.Stable(),
    Routine{"to_tsquery", "text -> tsquery", TextToQuery<ReadWrittenQuery>}.Stable(),
    Routine{"plainto_tsquery", "text -> tsquery", kPlainQuery}.Stable(),
    Routine{"phraseto_tsquery", "text -> tsquery", kPhraseQuery}.Stable(),
    Routine{"websearch_to_tsquery", "text -> tsquery", TextToQuery<ReadWebQuery>}.Stable(),
    Routine{"get_current_ts_config", "-> regconfig", CurrentConfiguration}.Stable(),
});

}  // namespace

Family TextParsingRoutines() { return kTextParsingRoutines; }

}  // namespace winnow::pg::builtin
