<rhubarbResult><mouthCues><mouthCue start="0.00" end="0.05">A</mouthCue><mouthCue start="0.1" end="0.3">F</mouthCue></mouthCues></rhubarbResult>
