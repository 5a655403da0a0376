<game size="1280 720">
  <var name="n" value="1000"/>
  <var name="score" value="0"/>
  <template name="spark"><shape circle="2"/></template>
  <routine name="reward"><var name="points" value="1"/><add name="game.score" by="points"/></routine>
  <scene name="main">
    <entity x="640" y="720"><terrain points="-640,0 -300,-160 0,-40 350,-200 640,0"/></entity>
    <repeat count="100"><entity x="{random(0, 1280)}" y="{random(0, 600)}" angle="{random(0, 90)}"><collider box="30 16"/></entity></repeat>
    <repeat count="{game.n}"><entity tags="fly" x="{random(0, 1280)}" y="{random(0, 600)}"/></repeat>
  </scene>
</game>
