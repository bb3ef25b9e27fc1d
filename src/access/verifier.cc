#include "access/verifier.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "access/crypto.h"

namespace winnow {
namespace {

constexpr std::string_view kVerifierScheme = "SCRAM-SHA-256$";
constexpr std::uint32_t kIterationsMax = 10'000'000;

}  // namespace

Verifier Verifier::Of(std::string_view password) {
  return Of(password, crypto::RandomBytes(kSaltBytes), kIterations);
}

Verifier Verifier::Of(std::string_view password, std::string salt, std::uint32_t iterations) {
  const std::string salted = crypto::Stretch(crypto::Normalized(password), salt, iterations);
  return {iterations, std::move(salt), crypto::Sha256(crypto::Hmac(salted, "Client Key")),
          crypto::Hmac(salted, "Server Key")};
}

std::optional<Verifier> Verifier::Parse(std::string_view text) {
  const std::string_view whole = text;
  if (!text.starts_with(kVerifierScheme)) return std::nullopt;
  text.remove_prefix(kVerifierScheme.size());
  const auto take = [&](char end) {
    const std::string_view part = text.substr(0, text.find(end));
    text.remove_prefix(std::min(part.size() + 1, text.size()));
    return part;
  };
  Verifier verifier;
  const std::string_view count = take(':');
  std::from_chars(count.data(), count.data() + count.size(), verifier.iterations);
  verifier.salt = crypto::FromBase64(take('$')).value_or("");
  verifier.stored_key = crypto::FromBase64(take(':')).value_or("");
  verifier.server_key = crypto::FromBase64(text).value_or("");
  const bool is_sound = verifier.iterations >= 1 && verifier.iterations <= kIterationsMax &&
                        !verifier.salt.empty() &&
                        verifier.stored_key.size() == crypto::kDigestBytes &&
                        verifier.server_key.size() == crypto::kDigestBytes;
  return is_sound && verifier.ToText() == whole ? std::optional(std::move(verifier)) : std::nullopt;
}

std::string Verifier::ToText() const {
  return fmt::format("{}{}:{}${}:{}", kVerifierScheme, iterations, crypto::ToBase64(salt),
                     crypto::ToBase64(stored_key), crypto::ToBase64(server_key));
}

bool Verifier::Accepts(std::string_view password) const {
  return crypto::AreEqual(Of(password, salt, iterations).stored_key, stored_key);
}

}  // namespace winnow
