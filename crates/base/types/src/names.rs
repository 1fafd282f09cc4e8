//! Words for messages: the name that was probably meant, and counts.

/// The candidate most like `wanted`, if one is near enough to be what was meant.
pub fn nearest_name<'a>(
    wanted: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let wanted: String = wanted.to_lowercase().chars().take(256).collect();
    let allowed = (wanted.len() / 3).max(1);
    candidates
        .into_iter()
        .filter(|name| name.len().abs_diff(wanted.len()) <= allowed)
        .map(|name| (strsim::osa_distance(&wanted, &name.to_lowercase()), name))
        .filter(|&(distance, _)| distance <= allowed && distance < wanted.len())
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, name)| name)
}

/// The end of a message about an unknown name: the nearest known one, or else a list.
pub fn suggestion<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const MAX_LISTED: usize = 32;
    let known: Vec<_> = known.into_iter().collect();
    match nearest_name(name, known.iter().copied()) {
        Some(best) => format!("did you mean `{best}`?"),
        None if known.is_empty() => "there are none".into(),
        None if known.len() > MAX_LISTED => {
            format!("choose from {}, …", known[..MAX_LISTED].join(", "))
        }
        None => format!("choose from {}", known.join(", ")),
    }
}

/// `1 tick`, `2 ticks`.
pub fn plural(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
