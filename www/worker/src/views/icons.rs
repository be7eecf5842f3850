//! Line drawings on a 16 by 16 grid.

use maud::{Markup, Render, html};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Icon {
    Alert,
    Back,
    Branch,
    Check,
    Chevron,
    Close,
    Dot,
    Down,
    File,
    Forward,
    Gauge,
    Leaving,
    Logo,
    More,
    Pause,
    Play,
    Redo,
    Share,
    Skip,
    Star,
    Terminal,
    Undo,
}

impl Icon {
    fn path(self) -> &'static str {
        match self {
            Self::Alert => "M8 2.2 14.3 13.3H1.7zM8 6.5v3M8 11.4v.1",
            Self::Back => "M10 3.5 5.5 8l4.5 4.5",
            Self::Branch => "M4.5 2v12M4.5 11c0-4 7-2 7-6.5M9.5 6l2-2 2 2",
            Self::Check => "m3.5 8.5 3 3 6-7",
            Self::Chevron => "m4.5 6.5 3.5 3.5 3.5-3.5",
            Self::Close => "m4 4 8 8M12 4l-8 8",
            Self::Dot => "M8 5.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5z",
            Self::Down => "M8 3v9.5M4.5 9 8 12.5 11.5 9",
            Self::File => "M3.5 2h5.5l3.5 3.5V14h-9zM9 2v3.5h3.5",
            Self::Forward => "M6 3.5 10.5 8 6 12.5",
            Self::Gauge => "M3 12.5a6 6 0 1 1 10 0M8 9.5l2.5-3",
            Self::Leaving => "M7 3H3v10h4M7 8h7M11.5 5.5 14 8l-2.5 2.5",
            Self::Logo => "m2.5 4 4 4-4 4M8.5 12h5",
            Self::More => "M3 7.5a.5.5 0 1 0 .01 0M8 7.5a.5.5 0 1 0 .01 0M13 7.5a.5.5 0 1 0 .01 0",
            Self::Pause => "M4.5 3.5h1.5v9H4.5zM10 3.5h1.5v9H10z",
            Self::Play => "M5 3.5v9L12.5 8z",
            Self::Redo => "m10.5 3 3 3-3 3M13.5 6h-7a3.5 3.5 0 0 0 0 7H9",
            Self::Share => "M8 10V2M5 4.8 8 2l3 2.8M3 8.5v5h10v-5",
            Self::Skip => "M3.5 4v8L9.5 8zM12.5 4v8",
            Self::Star => {
                "m8 2.5 1.7 3.6 3.9.5-2.9 2.7.8 3.9L8 11.3l-3.5 1.9.8-3.9-2.9-2.7 3.9-.5z"
            }
            Self::Terminal => "M1.5 3h13v10h-13zM4.5 6l2 2-2 2M8.5 10h3",
            Self::Undo => "m5.5 3-3 3 3 3M2.5 6h7a3.5 3.5 0 0 1 0 7H7",
        }
    }
}

impl Render for Icon {
    fn render(&self) -> Markup {
        let solid = matches!(self, Self::Dot | Self::Pause | Self::Play | Self::Skip | Self::Star);
        html! { svg.icon.solid[solid] viewBox="0 0 16 16" aria-hidden="true" { path d=(self.path()) {} } }
    }
}
