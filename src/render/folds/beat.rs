//! Whether something recurs periodically, judged only by the moments at which it happens.

/// So many moments in a row keep a beat if none is further from its even place than `slack`
/// periods. Few moments may do that by chance, so they get less slack than many.
pub struct Beat {
    pub moments: usize,
    pub slack: f64,
}

impl Beat {
    fn is_kept_by(&self, moments: &[u64]) -> bool {
        let since_first = |moment: u64| moment.saturating_sub(moments[0]) as f64;
        let period = since_first(moments[self.moments - 1]) / (self.moments - 1) as f64;
        period > 0.0
            && moments.iter().enumerate().all(|(number, &moment)| {
                (since_first(moment) - number as f64 * period).abs() <= self.slack * period
            })
    }
}

/// For each moment, whether it goes on with one of the beats. The moment that starts a beat does
/// not, unless such starts keep a beat of their own, as those of periodic bursts do.
pub fn on_beat(moments: &[u64], beats: &[Beat]) -> Vec<bool> {
    let mut is_on_beat = vec![false; moments.len()];
    let mut left: Vec<usize> = (0..moments.len()).collect();
    loop {
        let own: Vec<u64> = left.iter().map(|&number| moments[number]).collect();
        for beat in beats {
            for (numbers, window) in left.windows(beat.moments).zip(own.windows(beat.moments)) {
                if beat.is_kept_by(window) {
                    numbers[1..].iter().for_each(|&own| is_on_beat[own] = true);
                }
            }
        }
        left.retain(|&number| !is_on_beat[number]);
        if left.len() == own.len() {
            return is_on_beat;
        }
    }
}
