// What PostgreSQL has and we have not, so that it is not reported as a mistake.
#include "sql/postgres/functions/builtin.h"

namespace winnow::pg::builtin {
namespace {

Out MissingOverload(In in) {
  return Unsupported(
      fmt::format("this operation on type {}", NameOf(in.types.back().unmodified())));
}

constexpr auto kMissingRoutines = std::to_array<Routine>({
    {"~~", "bytea bytea -> bool", MissingOverload},
    {"!~~", "bytea bytea -> bool", MissingOverload},
    {"@>", "tsquery tsquery -> bool", MissingOverload},
    {"<@", "tsquery tsquery -> bool", MissingOverload},
    {"gcd", "numeric numeric -> numeric", MissingOverload},
    {"lcm", "numeric numeric -> numeric", MissingOverload},
    {"to_tsvector", "regconfig json -> tsvector", MissingOverload},
    {"to_tsvector", "regconfig jsonb -> tsvector", MissingOverload},
});

}  // namespace

Family MissingRoutines() { return kMissingRoutines; }

bool IsMissingFunction(std::string_view name) {
  constexpr std::string_view kMissing =
      " age array_fill array_sample array_shuffle bit_xor convert corr cot covar_pop covar_samp"
      " date_bin factorial json_object json_populate_record json_populate_recordset"
      " json_to_record json_to_recordset json_to_tsvector jsonb_object jsonb_populate_record"
      " jsonb_populate_recordset jsonb_set_lax jsonb_to_record jsonb_to_recordset"
      " jsonb_to_tsvector justify_days justify_hours justify_interval make_interval"
      " make_timestamptz min_scale mode normalize overlaps parse_ident percentile_cont"
      " percentile_disc pg_cancel_backend pg_current_xact_id pg_notify pg_sleep pg_sleep_for"
      " pg_sleep_until pg_terminate_backend querytree regexp_count regexp_instr regexp_replace"
      " regexp_substr regr_intercept regr_slope row_to_json set_bit set_byte setseed setweight"
      " sha224 sha256 sha384 sha512 timeofday to_ascii to_char to_date to_number to_timestamp"
      " ts_debug ts_delete ts_filter ts_headline ts_lexize ts_parse ts_rewrite ts_stat"
      " txid_current unistr width_bucket xmlagg ";
  return kMissing.find(fmt::format(" {} ", name)) != std::string_view::npos;
}

}  // namespace winnow::pg::builtin
