//! Finds amounts of money in a text. They may tick as a clock does, and yet each tick matters.

/// The currencies that are most often written as a code or a word, and not with a sign.
const CODES: &str = "AED ARS AUD BRL BTC CAD CHF CNY CZK DKK ETH EUR GBP HKD HUF IDR ILS INR JPY KRW MXN NOK \
                     NZD PLN RON RUB SAR SEK SGD THB TRY TWD UAH USD USDT ZAR kr Kč Ft zł 円 元 원";

/// The numbers that stand just before or after a currency.
pub(super) fn amounts(text: &str) -> Vec<&str> {
    let words = words(text);
    let is_currency =
        |index: Option<usize>| index.and_then(|at| words.get(at)).is_some_and(|it| is_currency(it));
    let numbers = words.iter().enumerate().filter(|(_, word)| word.starts_with(char::is_numeric));
    let priced = numbers.filter(|(at, _)| is_currency(at.checked_sub(1)) || is_currency(Some(at + 1)));
    priced.map(|(_, word)| *word).collect()
}

/// Splits a text into numbers, with their separators, and the words between them.
fn words(text: &str) -> Vec<&str> {
    let (mut words, mut rest) = (Vec::new(), text.trim_start());
    while !rest.is_empty() {
        let end = match rest.starts_with(char::is_numeric) {
            true => rest.find(|c: char| !c.is_numeric() && !".,'\u{a0}\u{202f}".contains(c)),
            false => rest.find(|c: char| c.is_numeric() || c.is_whitespace()),
        };
        let (word, after) = rest.split_at(end.unwrap_or(rest.len()));
        words.push(word);
        rest = after.trim_start();
    }
    words
}

fn is_currency(word: &str) -> bool {
    let letters = word.trim_matches(|c: char| !c.is_alphabetic());
    word.contains(|c| matches!(c, '$' | '¢'..='¥' | '฿' | '\u{20a0}'..='\u{20cf}' | '￥'))
        || CODES.split_whitespace().any(|code| code == letters)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_numbers_beside_a_currency_are_amounts() {
        assert_eq!(amounts("Pay 31 EUR, or $4.50 within 00:59"), ["31", "4.50"]);
        assert_eq!(amounts("Summe: 1.200,50€ (CHF 9'000)"), ["1.200,50", "9'000"]);
        assert_eq!(amounts("1200円"), ["1200"]);
        assert!(amounts("12:00:31 UTC, 40 % of 3 GB, 5 seconds left").is_empty());
    }
}
