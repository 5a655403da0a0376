<game size="1280 720">
  <var name="n" value="100"/>
  <var name="size" value="[48, 48]"/>
  <scene name="main">
    <entity x="640" y="360"><shape box="1280 720" fill="navy"/></entity>
    <!-- Each mask moves over a picture as large as the screen. -->
    <repeat count="{game.n}" as="i">
      <entity x="640" y="360">
        <sprite image="dot.png" size="1280 720"/>
        <mask>
          <entity x="{random(-0.45, 0.45) * (1280 - game.size[0])}"
                  y="{random(-0.45, 0.45) * (720 - game.size[1])}" vx="{random(-9, 9)}">
            <shape box="{game.size}" corner="24"/>
          </entity>
        </mask>
      </entity>
    </repeat>
  </scene>
</game>
