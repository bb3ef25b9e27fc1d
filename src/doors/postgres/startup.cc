#include "doors/postgres/startup.h"

#include <algorithm>

#include "doors/postgres/wire.h"
#include "sql/postgres/types/errors.h"

namespace winnow::postgres {
namespace {

constexpr std::int32_t kStartupBytesMax = 10'000;
// In place of a version, with this major number.
constexpr std::uint16_t kSpecialRequest = 1234;
constexpr std::uint16_t kCancel = 5678;
constexpr std::uint16_t kTls = 5679;
constexpr std::uint16_t kGssapi = 5680;

using SettingList = std::vector<std::pair<std::string, std::string>>;

// At spaces that no backslash precedes.
std::vector<std::string> SplitWords(std::string_view text) {
  std::vector<std::string> words(1);
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == ' ' || (text[i] >= '\t' && text[i] <= '\r')) {
      words.emplace_back();
    } else {
      if (text[i] == '\\') ++i;
      words.back() += text.substr(i, 1);
    }
  }
  std::erase(words, "");
  return words;
}

// "-c name=value", "-cname=value" and "--name=value".
Result<SettingList> ParseSwitches(std::string_view text) {
  SettingList settings;
  const std::vector<std::string> words = SplitWords(text);
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (!words[i].starts_with("-c") && !words[i].starts_with("--")) {
      return pg::Raise("42601", "invalid command-line argument for server process: {}", words[i]);
    }
    const bool is_apart = words[i] == "-c" && i + 1 < words.size();
    const std::string setting = is_apart ? words[++i] : words[i].substr(2);
    const std::size_t equals = setting.find('=');
    if (equals == std::string::npos) return pg::Raise("42601", "-c {} requires a value", setting);
    settings.emplace_back(setting.substr(0, equals), setting.substr(equals + 1));
    std::ranges::replace(settings.back().first, '-', '_');
  }
  return settings;
}

Result<void> TakeParameter(std::string_view name, std::string_view value, SessionRequest& request) {
  pg::Session::Options& options = request.options;
  if (name == "user") {
    options.user = value;
  } else if (name == "database") {
    options.database = value;
  } else if (name == "options") {  // The other parameters override these.
    WINNOW_ASSIGN(const SettingList switches, ParseSwitches(value));
    options.settings.insert(options.settings.begin(), switches.begin(), switches.end());
  } else if (name == "replication") {
    const bool is_off = value == "false" || value == "off" || value == "no" || value == "0";
    if (!is_off) return pg::Unsupported("replication");
  } else if (name.starts_with("_pq_.")) {
    request.extensions.emplace_back(name);
  } else {
    options.settings.emplace_back(name, value);
  }
  return {};
}

Result<Startup> ParseStartup(FieldReader fields) {
  const std::uint16_t major = fields.Count();
  const std::uint16_t minor = fields.Count();
  if (major == kSpecialRequest && (minor == kTls || minor == kGssapi))
    return EncryptionRequest{minor == kTls};
  if (major == kSpecialRequest && minor == kCancel) {
    const CancelRequest cancel{static_cast<std::uint32_t>(fields.Int32()),
                               static_cast<std::uint32_t>(fields.Int32())};
    WINNOW_TRY(fields.Finish());
    return cancel;
  }
  if (major != 3) {
    return pg::Raise("0A000", "unsupported frontend protocol {}.{}: server supports 3.0 to 3.0",
                     major, minor);
  }
  std::vector<std::pair<std::string_view, std::string_view>> parameters;
  for (std::string_view name = fields.String(); !name.empty(); name = fields.String()) {
    parameters.emplace_back(name, fields.String());
  }
  WINNOW_TRY(fields.Finish());
  SessionRequest request;
  request.is_newer = minor > 0;
  for (const auto& [name, value] : parameters) WINNOW_TRY(TakeParameter(name, value, request));
  if (request.options.user.empty()) {
    return pg::Raise("28000", "no PostgreSQL user name specified in startup packet");
  }
  if (request.options.database.empty()) request.options.database = request.options.user;
  return request;
}

}  // namespace

Result<std::optional<Startup>> ReadStartup(InputBuffer& input) {
  FieldReader fields(input.text());
  const std::int32_t length = fields.Int32();
  if (fields.ok() && (length < 8 || length > kStartupBytesMax)) {
    return pg::Raise("08P01",
                     "invalid length of startup packet: this port speaks PostgreSQL's protocol");
  }
  const std::string_view body = fields.Take(length - 4);
  if (!fields.ok()) return std::nullopt;
  input.Consume(length);
  WINNOW_ASSIGN(Startup startup, ParseStartup(FieldReader(body)));
  return startup;
}

}  // namespace winnow::postgres
