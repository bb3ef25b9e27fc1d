// FT.CREATE.
#include <algorithm>

#include "doors/valkey/command.h"
#include "doors/valkey/index_notes.h"
#include "vector/distance.h"

namespace winnow::valkey {
namespace {

using keyspace::FieldSpec;
using keyspace::FieldType;

constexpr std::int64_t kOptionMax = 2'000'000'000;

// What an index sets for all its text, and a field may set for its own.
struct TextSettings {
  // Says whether one was next.
  Result<bool> Take(Arguments& rest, Notes& notes) {
    if (rest.Take("NOSTOPWORDS")) {
      stop_words.clear();
    } else if (rest.Take("STOPWORDS")) {
      WINNOW_ASSIGN(const Strings words, rest.Counted());
      stop_words.assign(words.begin(), words.end());
    } else if (rest.Take("PUNCTUATION")) {
      WINNOW_ASSIGN(punctuation, rest.Word());
      if (punctuation.find_first_not_of(kMarks) != std::string::npos) {
        return Refuse("PUNCTUATION takes only ASCII punctuation other than _");
      }
    } else if (rest.Take("MINSTEMSIZE")) {
      WINNOW_ASSIGN(stem_size_min, rest.Integer(1, 255));
    } else if (rest.Take("LANGUAGE")) {
      WINNOW_ASSIGN(const std::string_view name, rest.Word());
      language = Lower(name);
      WINNOW_TRY(analyzer().Check());
    } else if (rest.Take("NOSTEM")) {
      stems = false;
    } else {
      return false;
    }
    Note(notes);
    return true;
  }

  void Note(Notes& notes) const {
    notes["language"] = language;
    notes["punctuation"] = punctuation;
    notes["min_stem_size"] = std::to_string(stem_size_min);
    notes["stop_words"] = JoinNote(stop_words);
  }

  [[nodiscard]] AnalyzerOptions analyzer() const {
    AnalyzerOptions options;
    if (stems && language != "chinese") options.stemmer = language;
    options.stop_words = stop_words;
    for (const char mark : kMarks) {
      if (punctuation.find(mark) == std::string::npos) options.word_punctuation += mark;
    }
    options.stemmed_length_min = static_cast<std::uint32_t>(stem_size_min);
    options.keeps_accents = options.keeps_exact_words = true;
    return options;
  }

  static constexpr std::string_view kMarks = R"(,.<>{}[]"':;!@#$%^&*()-+=~/\|?`)";

  std::vector<std::string> stop_words = SplitNote(kDefaultStopWords);
  std::string punctuation{kDefaultPunctuation};
  std::string language = "english";
  std::int64_t stem_size_min = 4;
  bool stems = true;
};

Result<void> ParseVectorOption(Arguments& options, FieldSpec& field) {
  VectorIndex& index = field.vector;
  const auto note = [&](const char* name, std::int64_t least) -> Result<std::uint32_t> {
    WINNOW_ASSIGN(const std::int64_t value, options.Integer(least, kOptionMax));
    field.notes[name] = std::to_string(value);
    return static_cast<std::uint32_t>(value);
  };
  if (options.Take("TYPE")) {
    WINNOW_ASSIGN(const std::size_t type, options.Choice({"FLOAT32", "FLOAT16", "BFLOAT16"}));
    field.element = static_cast<keyspace::Element>(type);
    field.notes["data_type"] = kElementNames[type];
  } else if (options.Take("DIM")) {
    WINNOW_ASSIGN(const std::int64_t dimension, options.Integer(1, kDimensionMax));
    index.dimension = static_cast<std::uint32_t>(dimension);
  } else if (options.Take("DISTANCE_METRIC")) {
    WINNOW_ASSIGN(const std::size_t metric, options.Choice({"L2", "IP", "COSINE"}));
    index.metric = static_cast<Metric>(metric);
    field.notes["distance_metric"] = kMetricNames[metric];
  } else if (index.has_graph && options.Take("M")) {
    WINNOW_ASSIGN(index.m, note("m", kMMin));
    index.m = std::min(index.m, kMMax);
  } else if (index.has_graph && options.Take("EF_CONSTRUCTION")) {
    WINNOW_ASSIGN(index.ef_construction, note("ef_construction", 1));
    index.ef_construction = std::min(index.ef_construction, kEfConstructionMax);
  } else if (index.has_graph && options.Take("EF_RUNTIME")) {
    WINNOW_TRY(note("ef_runtime", 1));
  } else if (options.Take("INITIAL_CAP") || options.Take("BLOCK_SIZE")) {
    WINNOW_TRY(options.Integer(0, kOptionMax));  // Nothing is set aside in advance.
  } else if (options.Take("EPSILON")) {
    WINNOW_TRY(options.Real());  // A range search goes on until it has passed its radius.
  } else {
    return Refuse("Unknown argument `{}`", Shown(options.front()));
  }
  return {};
}

Result<void> ParseVectorField(Arguments& rest, FieldSpec& field) {
  WINNOW_ASSIGN(const std::size_t algorithm, rest.Choice({"HNSW", "FLAT"}));
  field.vector.has_graph = algorithm == 0;
  WINNOW_ASSIGN(const Strings words, rest.Counted());
  for (Arguments options(words); !options.empty();) WINNOW_TRY(ParseVectorOption(options, field));
  if (!field.notes.contains("data_type")) return Refuse("Missing vector TYPE parameter");
  if (field.vector.dimension == 0) return Refuse("Missing vector DIM parameter");
  if (!field.notes.contains("distance_metric"))
    return Refuse("Missing vector DISTANCE_METRIC parameter");
  return {};
}

// Whether the field has ended, though the next may be named like an option: `weight NUMERIC`.
bool StartsField(Arguments rest) {
  const auto is_type = [](std::string_view word) {
    return IsOneOf(word, {"as", "tag", "numeric", "text", "vector"});
  };
  if (rest.empty()) return true;
  if (!IsOneOf(*rest.Word(), {"weight", "language", "separator", "punctuation", "stopwords"}))
    return false;
  return is_type(rest.front());
}

// Says whether one was next.
Result<bool> TakeFieldOption(Arguments& rest, FieldSpec& field, TextSettings& text) {
  const bool is_tag = field.type == FieldType::kTag;
  const bool is_text = field.type == FieldType::kText;
  // Every field can be sorted by, and searched for being missing or empty, or by its suffix.
  for (const std::string_view flag : kFieldFlags) {
    if (!rest.Take(flag)) continue;
    field.notes[std::string(flag)] = "";
    return true;
  }
  if (is_tag && rest.Take("SEPARATOR")) {
    WINNOW_ASSIGN(const std::string_view separator, rest.Word());
    if (separator.size() != 1) return Refuse("The separator must be a single character");
    field.separator = separator[0];
  } else if (is_tag && rest.Take("CASESENSITIVE")) {
    field.is_case_sensitive = true;
  } else if (is_text && rest.Take("WEIGHT")) {
    WINNOW_ASSIGN(field.weight, rest.Real());
    if (field.weight < 0 || field.weight > 1e6) return Refuse("WEIGHT must be from 0 to 1000000");
  } else if (IsOneOf(rest.front(), {"phonetic"})) {
    return rest.Unsupported();
  } else if (!rest.Take("NOSUFFIXTRIE")) {
    return is_text ? text.Take(rest, field.notes) : false;
  }
  return true;
}

Result<void> ParseField(Arguments& rest, TextSettings text, FieldSpec& field) {
  if (rest.Take("AS")) {
    WINNOW_ASSIGN(field.alias, rest.Word());
  }
  if (IsOneOf(rest.front(), {"geo", "geoshape"})) return rest.Unsupported();
  const bool is_known = IsOneOf(rest.front(), {"tag", "numeric", "text", "vector"});
  if (!is_known)
    return rest.empty() ? Refuse("Missing argument")
                        : Refuse("Unknown argument `{}`", Shown(rest.front()));
  field.type = rest.Take("TAG")       ? FieldType::kTag
               : rest.Take("NUMERIC") ? FieldType::kNumeric
               : rest.Take("TEXT")    ? FieldType::kText
                                      : FieldType::kVector;
  if (field.type == FieldType::kVector && rest.Take("VECTOR"))
    WINNOW_TRY(ParseVectorField(rest, field));
  for (bool found = true; found && !StartsField(rest);) {
    WINNOW_ASSIGN(found, TakeFieldOption(rest, field, text));
  }
  if (field.type == FieldType::kText) field.analyzer = text.analyzer();
  return {};
}

Result<void> ParseIndexOption(Arguments& rest, keyspace::IndexSpec& spec, TextSettings& text) {
  WINNOW_ASSIGN(const bool is_of_text, text.Take(rest, spec.notes));
  if (is_of_text) return {};
  if (rest.Take("ON")) {
    WINNOW_ASSIGN(const std::size_t kind, rest.Choice({"HASH", "JSON"}));
    spec.kind = kind == 0 ? KeyKind::kHash : KeyKind::kJson;
  } else if (rest.Take("PREFIX")) {
    WINNOW_ASSIGN(const Strings prefixes, rest.Counted());
    spec.prefixes.assign(prefixes.begin(), prefixes.end());
  } else if (rest.Take("SCORE")) {
    WINNOW_ASSIGN(spec.score, rest.Real());
    if (spec.score < 0 || spec.score > 1) return Refuse("SCORE must be from 0 to 1");
  } else if (rest.Take("SKIPINITIALSCAN")) {
    spec.skips_old_keys = true;
  } else if (IsOneOf(rest.front(), {"withoffsets", "nooffsets", "nohl", "maxtextfields"})) {
    std::ignore = rest.Word();  // Positions are always kept, and nothing is kept for highlights.
  } else if (IsOneOf(rest.front(), {"filter", "language_field", "score_field", "payload_field",
                                    "temporary", "nofreqs", "nofields"})) {
    return rest.Unsupported();
  } else {
    return Refuse("Unexpected argument `{}`: expected an option, or SCHEMA", Shown(rest.front()));
  }
  return {};
}

}  // namespace

Result<void> CreateIndex(Call& call) {
  keyspace::IndexSpec spec;
  spec.name = call.args[1];
  TextSettings text;
  text.Note(spec.notes);
  Arguments rest = call.From(2);
  while (!rest.empty() && !rest.Take("SCHEMA")) WINNOW_TRY(ParseIndexOption(rest, spec, text));
  if (rest.empty()) return Refuse("Missing argument: SCHEMA, and at least one field");
  if (spec.prefixes.empty()) spec.prefixes = {""};
  while (!rest.empty() && spec.fields.size() <= kColumnsMax) {
    FieldSpec& field = spec.fields.emplace_back();
    field.alias = field.identifier = *rest.Word();
    if (const Result<void> parsed = ParseField(rest, text, field); !parsed) {
      return FailWithin(parsed.error(), "Invalid field type for field `{}`",
                        Shown(field.identifier));
    }
  }
  WINNOW_TRY(call.keys.CreateIndex(call.state.db, spec));
  call.reply.Ok();
  return {};
}

}  // namespace winnow::valkey
