//! Kubernetes quantities, such as `1Gi` and `500m`, as `resource.ParseQuantity` reads them.

pub(crate) const BILLION: i128 = 1_000_000_000;

/// Why a text has no amount.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NoQuantity {
    /// The server refuses the text too.
    Invalid,
    /// The server takes it, but it is beyond 10^29 or has more digits than are kept here.
    TooLarge,
}

/// A quantity in its written parts.
struct WrittenQuantity<'a> {
    negative: bool,
    /// The digits before the point, without leading zeros.
    whole: &'a str,
    fraction: &'a str,
    has_digits: bool,
    suffix: Suffix,
}

#[derive(Clone, Copy)]
enum Suffix {
    PowerOfTen(i64),
    PowerOfTwo(u32),
}

/// The amount in billionths, if `text` is a quantity whose amount is known.
pub fn billionths(text: &str) -> Option<i128> {
    parse(text).ok()
}

/// The amount in billionths. The server rounds a finer one away from zero.
pub fn parse(text: &str) -> Result<i128, NoQuantity> {
    let written = WrittenQuantity::read(text).ok_or(NoQuantity::Invalid)?;
    // `m` and `+` are read as zero, but only where the server's fast path takes them.
    if !written.has_digits && written.int64_scale().is_none() {
        return Err(NoQuantity::Invalid);
    }
    let amount = written.magnitude().ok_or(NoQuantity::TooLarge)?;
    Ok(if written.negative { -amount } else { amount })
}

/// Whether the server can give the amount as an integer. That goes by the spelling: `1` is one, and `1000m` is not.
pub(crate) fn is_integer(text: &str) -> bool {
    let is_whole =
        WrittenQuantity::read(text).is_some_and(|written| written.int64_scale() >= Some(0));
    is_whole && billionths(text).is_some_and(|amount| i64::try_from(amount / BILLION).is_ok())
}

impl<'a> WrittenQuantity<'a> {
    fn read(text: &'a str) -> Option<Self> {
        if text.is_empty() {
            return None;
        }
        let digits =
            |text: &'a str| text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
        let (whole, rest) = digits(text.strip_prefix(['-', '+']).unwrap_or(text));
        let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), digits);
        Some(Self {
            negative: text.starts_with('-'),
            whole: whole.trim_start_matches('0'),
            fraction,
            has_digits: !whole.is_empty() || !fraction.is_empty(),
            suffix: Suffix::read(suffix)?,
        })
    }

    /// The power of ten beside which the server keeps the digits in an int64, if it does.
    fn int64_scale(&self) -> Option<i64> {
        let whole = self.whole.len().max(1) as i64;
        let fraction = self.fraction.len() as i64;
        match self.suffix {
            Suffix::PowerOfTen(power) => {
                (whole + fraction <= 18 && power - fraction >= -9).then_some(power - fraction)
            }
            Suffix::PowerOfTwo(power) => {
                (fraction == 0 && whole + i64::from(power) * 3 / 10 <= 14).then_some(0)
            }
        }
    }

    fn magnitude(&self) -> Option<i128> {
        let fraction = self.fraction.trim_end_matches('0');
        let digits: i128 = format!("0{}{fraction}", self.whole).parse().ok()?;
        let shift = 9 - fraction.len() as i64;
        match self.suffix {
            Suffix::PowerOfTen(power) => shifted(digits, shift + power),
            // The server caps a binary quantity at the largest int64.
            Suffix::PowerOfTwo(_) if self.whole.len() > 18 => Some(i128::from(i64::MAX) * BILLION),
            Suffix::PowerOfTwo(power) => {
                let amount = shifted(digits.checked_mul(1 << power)?, shift).unwrap_or(i128::MAX);
                Some(amount.min(i128::from(i64::MAX) * BILLION))
            }
        }
    }
}

impl Suffix {
    fn read(text: &str) -> Option<Self> {
        const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
        const BINARY: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
        if let Some(index) = DECIMAL.iter().position(|known| *known == text) {
            return Some(Self::PowerOfTen(3 * index as i64 - 9));
        }
        if let Some(index) = BINARY.iter().position(|known| *known == text) {
            return Some(Self::PowerOfTwo(10 * (index as u32 + 1)));
        }
        let exponent: i64 = text.strip_prefix(['e', 'E'])?.parse().ok()?;
        // The server keeps the low 32 bits.
        Some(Self::PowerOfTen((exponent as i32).into()))
    }
}

/// `digits` times ten to the `power`, rounded up.
fn shifted(digits: i128, power: i64) -> Option<i128> {
    if digits == 0 {
        return Some(0);
    }
    let factor = u32::try_from(power.abs())
        .ok()
        .and_then(|power| 10_i128.checked_pow(power));
    match factor {
        _ if power >= 0 => digits.checked_mul(factor?),
        Some(divisor) => Some((digits - 1) / divisor + 1),
        None => Some(1),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_notation_has_its_amount() {
        let largest = i128::from(i64::MAX) * BILLION;
        for (text, amount) in [
            ("1", BILLION),
            ("-500m", -BILLION / 2),
            ("+.5", BILLION / 2),
            ("1.", BILLION),
            ("1Gi", (1 << 30) * BILLION),
            ("1.5Ki", 1536 * BILLION),
            ("1Ei", (1 << 60) * BILLION),
            ("8Ei", largest),
            ("1E", 10_i128.pow(27)),
            ("1E3", 1000 * BILLION),
            ("12e-1", 1_200_000_000),
            ("1e-12", 1),
            ("-1e-900", -1),
            ("1.0000000001", BILLION + 1),
            ("0e900", 0),
            ("m", 0),
        ] {
            assert_eq!(parse(text), Ok(amount), "{text}");
        }
    }

    #[test]
    fn other_texts_have_none() {
        for text in [
            "", "1x", "1K", "1 Gi", "1.2.3", "1e", "1e1.5", "1Ki3", "--1", "Ei",
        ] {
            assert_eq!(parse(text), Err(NoQuantity::Invalid), "{text}");
        }
        assert_eq!(parse("1e40"), Err(NoQuantity::TooLarge));
    }
}
