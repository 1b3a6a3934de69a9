//! What pages are made of. Each part escapes its own text, and so can go into a page as it is.

use askama::Template;
use askama::filters::HtmlSafe;

/// Colours a badge or a notice. The words always say the same.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tone {
    Neutral,
    Good,
    Warning,
    Bad,
}

impl Tone {
    fn class(self) -> &'static str {
        match self {
            Self::Neutral => "neutral",
            Self::Good => "good",
            Self::Warning => "warning",
            Self::Bad => "bad",
        }
    }
}

#[derive(Clone)]
pub(super) struct Link {
    pub(super) label: String,
    pub(super) href: String,
}

impl Link {
    pub(super) fn new(label: impl ToString, href: impl ToString) -> Self {
        Self { label: label.to_string(), href: href.to_string() }
    }
}

/// One value, in a table or in a list of facts.
#[derive(Clone, Default, Template)]
#[template(path = "console/parts/cell.html")]
pub(super) struct Cell {
    text: String,
    class: String,
    href: Option<String>,
    /// Quieter lines below it.
    details: Vec<String>,
}

impl Cell {
    pub(super) fn text(text: impl ToString) -> Self {
        Self { text: text.to_string(), ..Self::default() }
    }

    /// `class` is one of the stylesheet's.
    pub(super) fn styled(class: &str, text: impl ToString) -> Self {
        Self { class: class.to_owned(), ..Self::text(text) }
    }

    pub(super) fn code(text: impl ToString) -> Self {
        Self::styled("code", text)
    }

    pub(super) fn badge(tone: Tone, text: impl ToString) -> Self {
        Self::styled(&format!("badge {}", tone.class()), text)
    }

    pub(super) fn button(link: Option<Link>) -> Self {
        link.map_or_else(Self::default, |it| Self::styled("button small", it.label).to(it.href))
    }

    pub(super) fn to(self, href: String) -> Self {
        Self { href: Some(href), ..self }
    }

    pub(super) fn with_detail(mut self, detail: Option<impl ToString>) -> Self {
        self.details.extend(detail.map(|text| text.to_string()));
        self
    }

    fn is_empty(&self) -> bool {
        self.text.is_empty()
    }
}

/// On a phone, a row starts with its first column and its `Sum`, and the rest follow in small.
#[derive(Clone, Copy)]
pub(super) enum Column {
    Text(&'static str),
    /// Text that makes no sense without its heading.
    Labelled(&'static str),
    Number(&'static str),
    /// The row's main figure.
    Sum(&'static str),
    Actions,
}

impl Column {
    fn heading(&self) -> &'static str {
        match *self {
            Self::Text(it) | Self::Labelled(it) | Self::Number(it) | Self::Sum(it) => it,
            Self::Actions => "Actions",
        }
    }

    fn class(&self) -> &'static str {
        match self {
            Self::Text(_) => "text",
            Self::Labelled(_) => "labelled",
            Self::Number(_) => "labelled number",
            Self::Sum(_) => "number sum",
            Self::Actions => "row-actions",
        }
    }
}

#[derive(Template)]
#[template(path = "console/parts/table.html")]
pub(super) struct Table {
    columns: Vec<Column>,
    rows: Vec<Vec<Cell>>,
    /// Stands in for a table without rows.
    when_empty: String,
    more: Vec<Link>,
}

impl Table {
    pub(super) fn new<const N: usize>(
        columns: [Column; N],
        rows: impl IntoIterator<Item = [Cell; N]>,
    ) -> Self {
        let rows: Vec<_> = rows.into_iter().collect();
        // A column with nothing in it would only take room.
        let is_used: [bool; N] = std::array::from_fn(|at| rows.iter().any(|it| !it[at].is_empty()));
        fn used<T>(all: impl IntoIterator<Item = T>, is_used: &[bool]) -> Vec<T> {
            all.into_iter().zip(is_used).filter(|(_, is)| **is).map(|(it, _)| it).collect()
        }
        Self {
            columns: used(columns, &is_used),
            rows: rows.into_iter().map(|row| used(row, &is_used)).collect(),
            when_empty: String::new(),
            more: Vec::new(),
        }
    }

    pub(super) fn or_saying(self, when_empty: &str) -> Self {
        Self { when_empty: when_empty.to_owned(), ..self }
    }

    pub(super) fn with_more(self, more: impl IntoIterator<Item = Link>) -> Self {
        Self { more: more.into_iter().collect(), ..self }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.rows.is_empty() && self.more.is_empty()
    }
}

/// Names and their values.
#[derive(Default, Template)]
#[template(path = "console/parts/facts.html")]
pub(super) struct Facts {
    pairs: Vec<(String, Cell)>,
}

impl Facts {
    /// Adds nothing for `None`.
    pub(super) fn with(mut self, name: &str, value: impl Into<Option<Cell>>) -> Self {
        self.pairs.extend(value.into().map(|value| (name.to_owned(), value)));
        self
    }

    pub(super) fn of<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> Self {
        pairs.fold(Self::default(), |facts, (name, value)| facts.with(name, Cell::text(value)))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.pairs.is_empty()
    }
}

#[derive(Clone, Template)]
#[template(path = "console/parts/notice.html")]
pub(super) struct Notice {
    tone: Tone,
    title: String,
    text: String,
    links: Vec<Link>,
}

impl Notice {
    pub(super) fn new(tone: Tone, title: impl ToString, text: impl ToString) -> Self {
        Self { tone, title: title.to_string(), text: text.to_string(), links: Vec::new() }
    }

    pub(super) fn with_links(self, links: impl IntoIterator<Item = Link>) -> Self {
        Self { links: links.into_iter().collect(), ..self }
    }
}

/// The top of a page.
#[derive(Default, Template)]
#[template(path = "console/parts/heading.html")]
pub(super) struct Heading {
    pub(super) title: String,
    /// The page above this one.
    pub(super) up: Option<Link>,
    pub(super) badges: Vec<Cell>,
    pub(super) summary: String,
    pub(super) actions: Vec<Link>,
    pub(super) notices: Vec<Notice>,
}

impl Heading {
    pub(super) fn new(title: impl ToString, summary: impl ToString) -> Self {
        Self { title: title.to_string(), summary: summary.to_string(), ..Self::default() }
    }

    pub(super) fn under(self, up: Link) -> Self {
        Self { up: Some(up), ..self }
    }
}

/// A table under one field that narrows it.
#[derive(Template)]
#[template(path = "console/parts/searchable.html")]
pub(super) struct Searchable<'a> {
    pub(super) action: &'a str,
    pub(super) name: &'a str,
    pub(super) label: &'a str,
    pub(super) value: &'a str,
    pub(super) table: Table,
}

impl HtmlSafe for Cell {}
impl HtmlSafe for Table {}
impl HtmlSafe for Facts {}
impl HtmlSafe for Notice {}
impl HtmlSafe for Heading {}
